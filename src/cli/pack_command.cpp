#include "src/cli/pack_command.hpp"

#include <string>
#include <tilepack/text.hpp>

namespace tilepack::cli {

void run_pack(const pack_arguments& arguments) {
  file_rewriter rewriter("pack", arguments.files);
  std::size_t converted = 0;
  rewriter.write(plan_packed_file(rewriter.input_header(), arguments.request),
                 [&](const packed_record& record, const tensor_job& /*job*/,
                     const aligned_buffer& plain, const aligned_buffer& packed) {
                   rewriter.run(record.packing, plain, packed);
                   if (record.packing.src.type != record.packing.dst.type) ++converted;
                 });
  const std::optional<data_type>& type = arguments.request.type;
  rewriter.print_summary(type ? "converted " + std::to_string(converted) + " to " + to_string(*type)
                              : "");
}

}  // namespace tilepack::cli

#include "src/cli/pack_command.hpp"

namespace tilepack::cli {

rewrite_summary run_pack(const pack_arguments& arguments) {
  file_rewriter rewriter("pack", arguments.files);
  std::size_t converted = 0;
  rewrite_summary done =
      rewriter.write(plan_packed_file(rewriter.input_header(), arguments.request),
                     [&](const packed_record& record, const tensor_job& /*job*/,
                         const aligned_buffer& plain, const aligned_buffer& packed) {
                       rewriter.run(record.packing, plain, packed);
                       if (record.packing.src.type != record.packing.dst.type) ++converted;
                     });
  done.converted_to = arguments.request.type;
  done.converted_tensors = converted;
  return done;
}

}  // namespace tilepack::cli

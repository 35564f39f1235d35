#include "src/cli/pack_command.hpp"

#include "src/cli/conversion_check.hpp"

namespace tilepack::cli {

rewrite_summary run_pack(const pack_arguments& arguments) {
  file_rewriter rewriter("pack", arguments.files);
  const file_header& input = rewriter.input_header();
  const model_names model = find_model_names(arguments.files.input_path, input);
  std::size_t converted = 0;
  const auto pack_tensor = [&](const packed_record& record, const tensor_job& job,
                               const aligned_buffer& plain, const aligned_buffer& packed) {
    const transform_desc& packing = record.packing;
    if (packing.src.type != packing.dst.type) {
      check_conversion(job.source.name, plain, packing.src.type, packing.dst.type,
                       arguments.files.kernel_options);
      ++converted;
    }
    rewriter.run(packing, plain, packed);
  };
  rewrite_summary done = rewriter.write(plan_packed_file(input, model, arguments.request),
                                        replaceable::packed_file, pack_tensor);
  done.converted_to = arguments.request.type;
  done.converted_tensors = converted;
  return done;
}

}  // namespace tilepack::cli

#include "src/cli/explain_command.hpp"

#include <span>
#include <tilepack/tilepack.hpp>

#include "src/cli/message.hpp"
#include "src/cli/output_file.hpp"

namespace tilepack::cli {
namespace {

transform_desc with_resolved_fields(transform_desc desc) {
  desc.dst = resolve(desc);
  const dim row_length = desc.src.order == source_order::k_by_n ? desc.n : desc.k;
  const bool has_plain_side = desc.kind != transform_kind::convert_packed;
  if (desc.src.ld == automatic && row_length != at_run_time && has_plain_side)
    desc.src.ld = row_length;
  return desc;
}

// With half of a shape, `with_shape` names what is missing.
bool shape_is_unknown(const explain_arguments& arguments) {
  const run_time_shape& shape = arguments.shape;
  const bool any_given = shape.k != automatic || shape.n != automatic ||
                         shape.src_ld != automatic || shape.dst_ld != automatic ||
                         shape.panel_stride != automatic;
  return !any_given && (arguments.desc.k == at_run_time || arguments.desc.n == at_run_time);
}

explained_call explain_call(const explain_arguments& arguments) {
  const transform_desc desc = with_shape(arguments.desc, arguments.shape);
  dim source_rows = arguments.source_rows;
  if (desc.gather != index_type::none && source_rows == automatic) {
    source_rows = desc.src.order == source_order::k_by_n ? desc.k : desc.n;
  }
  return {with_resolved_fields(desc), source_rows,
          transform(desc, {isa::reference}).buffer_bytes({.source_rows = source_rows}),
          transform::padded_bytes(desc),
          draw_destination(desc, arguments.draws_all ? detail::full : detail::elided)};
}

void inspect_kernel(const explain_arguments& arguments, explanation& found) {
  if (arguments.level) {
    found.kernel = transform::inspect(arguments.desc, *arguments.level);
    found.why_this_level =
        "chosen by --isa " + to_string(*arguments.level) +
        (found.kernel.level > describe_cpu().best ? "; this CPU cannot run it" : "");
    return;
  }
  const transform packer(arguments.desc, arguments.kernel_options);
  found.kernel = packer.inspect();
  const std::string reason = packer.why_no_better_isa();
  found.why_this_level = "what runs here" + (reason.empty() ? "" : ": " + reason);
}

std::string shell_word(const std::string& text) {
  std::string word = "'";
  for (const char c : text) c == '\'' ? word.append("'\\''") : word.append(1, c);
  return word + "'";
}

kernel_dump dump_kernel(const kernel_info& kernel, const std::string& path, bool force) {
  if (kernel.code.empty()) fail("--dump: the reference is C++ and has no kernel; add --isa avx2");
  output_file output(path, force ? replaceable::any_file : replaceable::empty_file);
  output.write(std::as_bytes(std::span(kernel.code)));
  output.commit();
  // objdump reads a leading dash as an option, and a leading @ as a file of options.
  const bool needs_folder = path.starts_with('-') || path.starts_with('@');
  return {path, "objdump -D -b binary -m i386:x86-64 -M intel " +
                    shell_word(needs_folder ? "./" + path : path)};
}

}  // namespace

explanation explain(const explain_arguments& arguments) {
  explanation found;
  found.resolved = with_resolved_fields(arguments.desc);
  if (arguments.source_rows == 0) {
    fail("--source-rows is 0, but an index must name a row; use 1 or more");
  }
  if (arguments.source_rows != automatic && arguments.desc.gather == index_type::none) {
    fail("--source-rows is ", arguments.source_rows, ", but nothing is gathered; add --gather");
  }
  if (!shape_is_unknown(arguments)) found.call = explain_call(arguments);
  inspect_kernel(arguments, found);
  if (arguments.dump_path) {
    found.dump = dump_kernel(found.kernel, *arguments.dump_path, arguments.force);
  }
  return found;
}

}  // namespace tilepack::cli

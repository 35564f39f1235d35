#include "src/cli/explain_command.hpp"

#include <span>
#include <tilepack/tilepack.hpp>
#include <type_traits>

#include "src/cli/message.hpp"
#include "src/file/write/output.hpp"

namespace tilepack::cli {
namespace {

transform_desc with_resolved_fields(transform_desc desc) {
  desc.dst = resolve(desc);
  const dim row_length = desc.src.order == source_order::k_by_n ? desc.n : desc.k;
  const bool has_plain_side =
      desc.kind != transform_kind::convert_packed && desc.src.format == source_format::plain;
  if (desc.src.ld == automatic && row_length != at_run_time && has_plain_side)
    desc.src.ld = row_length;
  return desc;
}

gemm_desc with_resolved_fields(gemm_desc desc) {
  desc.b = resolve({desc.k, desc.n, {desc.b.scales ? data_type::f32 : desc.b.type}, desc.b});
  return desc;
}

bool is_given(const run_time_shape& shape) {
  return shape.k != automatic || shape.n != automatic || shape.src_ld != automatic ||
         shape.dst_ld != automatic || shape.panel_stride != automatic;
}

explained_call explain_call(const transform_desc& given, const explain_arguments& arguments) {
  const transform_desc desc = with_shape(given, arguments.shape);
  dim source_rows = arguments.source_rows;
  if (desc.gather != index_type::none && source_rows == automatic) {
    source_rows = desc.src.order == source_order::k_by_n ? desc.k : desc.n;
  }
  return {with_resolved_fields(desc), source_rows,
          transform(desc, {isa::reference}).buffer_bytes({.source_rows = source_rows}),
          transform::padded_bytes(desc),
          draw_destination(desc, arguments.draws_all ? detail::full : detail::elided)};
}

template <class Desc>
void inspect_kernel(const Desc& desc, const explain_arguments& arguments, explanation& found) {
  using object = decltype(create(desc, {}));
  if (arguments.level) {
    found.kernel = object::inspect(desc, *arguments.level);
    found.why_this_level =
        "chosen by --isa " + to_string(*arguments.level) +
        (found.kernel.level > describe_cpu().best ? "; this CPU cannot run it" : "");
    return;
  }
  const object made = create(desc, arguments.kernel_options);
  found.kernel = made.inspect();
  const std::string reason = made.why_no_better_isa();
  found.why_this_level = "what runs here" + (reason.empty() ? "" : ": " + reason);
}

explanation explain_desc(const transform_desc& desc, const explain_arguments& arguments) {
  explanation found;
  found.resolved = with_resolved_fields(desc);
  if (arguments.source_rows == 0) {
    fail("--source-rows is 0, but an index must name a row; use 1 or more");
  }
  if (arguments.source_rows != automatic && desc.gather == index_type::none) {
    fail("--source-rows is ", arguments.source_rows, ", but nothing is gathered; add --gather");
  }
  // With half of a shape, `with_shape` names what is missing.
  if (is_given(arguments.shape) || (desc.k != at_run_time && desc.n != at_run_time)) {
    found.call = explain_call(desc, arguments);
  }
  inspect_kernel(desc, arguments, found);
  return found;
}

template <class Product>
explanation explain_desc(const Product& desc, const explain_arguments& arguments) {
  if (is_given(arguments.shape) || arguments.source_rows != automatic || arguments.draws_all) {
    fail(
        "--call-*, --source-rows and --full are for a transform's picture, but m makes this a "
        "product; leave them out");
  }
  explanation found;
  inspect_kernel(desc, arguments, found);  // first, so that a refusal names the product's fields
  if constexpr (std::is_same_v<Product, gemm_desc>) {
    found.resolved = with_resolved_fields(desc);
  } else {
    found.resolved = desc;
  }
  return found;
}

std::string shell_word(const std::string& text) {
  std::string word = "'";
  for (const char c : text) c == '\'' ? word.append("'\\''") : word.append(1, c);
  return word + "'";
}

kernel_dump dump_kernel(const kernel_info& kernel, const std::string& path, bool force) {
  if (kernel.code.empty()) fail("--dump: the reference is C++ and has no kernel; add --isa avx2");
  file::output output({path, force ? file::replaceable::any_file : file::replaceable::empty_file});
  output.create("", kernel.code.size()).write(0, std::as_bytes(std::span(kernel.code)));
  output.commit();
  // objdump reads a leading dash as an option, and a leading @ as a file of options.
  const bool needs_folder = path.starts_with('-') || path.starts_with('@');
  return {path, "objdump -D -b binary -m i386:x86-64 -M intel " +
                    shell_word(needs_folder ? "./" + path : path)};
}

}  // namespace

explanation explain(const explain_arguments& arguments) {
  explanation found =
      std::visit([&](const auto& desc) { return explain_desc(desc, arguments); }, arguments.desc);
  if (arguments.dump_path) {
    found.dump = dump_kernel(found.kernel, *arguments.dump_path, arguments.force);
  }
  return found;
}

}  // namespace tilepack::cli

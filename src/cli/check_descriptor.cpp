#include "src/cli/check_descriptor.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <utility>

#include "src/cli/message.hpp"

namespace tilepack::cli {
namespace {

constexpr std::size_t margin_bytes = 256;
constexpr std::byte stale{0xA5};

transform_desc verifiable(const transform_desc& desc) {
  for (const dim field : {desc.k, desc.n, desc.src.ld, desc.dst.ld, desc.dst.panel_stride}) {
    if (field != at_run_time) continue;
    fail("the descriptor has a field at_run_time; give a number, which is also tried at run time");
  }
  return desc;
}

std::pair<transform_desc, run_time_shape> with_shape_deferred(transform_desc desc) {
  run_time_shape shape{desc.k, desc.n, desc.src.ld, desc.dst.ld, desc.dst.panel_stride};
  desc.k = desc.n = desc.dst.ld = desc.dst.panel_stride = at_run_time;
  if (desc.kind != transform_kind::convert_packed) desc.src.ld = at_run_time;
  return {desc, shape};
}

// The cuts fall anywhere in a group or panel, but not within a byte that is written. A window that
// wrote into another's part shows if it comes later, so the lower ones go first, unless sums
// forbid.
std::array<matrix_window, 4> quarters(const transform_desc& desc) {
  const data_type written = desc.kind == transform_kind::unpack ? desc.src.type : desc.dst.type;
  const dim step = element_bits(written) == 4 ? 2 : 1;
  const dim k = desc.k / 2 / step * step;
  const dim n = desc.n / 3 / step * step;
  std::array<matrix_window, 4> parts{
      {{k, automatic, n, automatic}, {0, k, n, automatic}, {k, automatic, 0, n}, {0, k, 0, n}}};
  if (desc.column_sums) std::reverse(parts.begin(), parts.end());
  return parts;
}

// The same call with `plain_is_window`, if the descriptor allows it and the window starts on a
// byte.
transform_args as_append(const transform_desc& desc, transform_args args) {
  const matrix_window& part = args.window;
  const bool is_empty = part.k_begin == desc.k || part.n_begin == desc.n;
  if (is_empty || desc.gather != index_type::none || desc.kind == transform_kind::convert_packed) {
    return args;
  }
  const bool rows_are_k = desc.src.order == source_order::k_by_n;
  if (args.shape.src_ld == automatic) args.shape.src_ld = rows_are_k ? desc.n : desc.k;
  const dim first = rows_are_k ? part.k_begin * args.shape.src_ld + part.n_begin
                               : part.n_begin * args.shape.src_ld + part.k_begin;
  const dim first_bit = first * element_bits(desc.src.type);
  if (first_bit % 8 != 0) return args;

  args.plain_is_window = true;
  if (desc.kind == transform_kind::unpack) {
    args.dst = static_cast<std::byte*>(args.dst) + first_bit / 8;
  } else {
    args.src = static_cast<const std::byte*>(args.src) + first_bit / 8;
  }
  return args;
}

}  // namespace

descriptor_check::descriptor_check(const transform_desc& desc)
    : desc_(verifiable(desc)),
      inputs_(desc),
      expected_(sums_start_bytes() + inputs_.sizes().column_sums + margin_bytes),
      actual_(expected_.size() + margin_bytes) {
  write_outputs(expected_.data(), [&](const transform_args& args) { reference::pack(desc, args); });
}

// Aligned if the destination is.
std::size_t descriptor_check::sums_start_bytes() const {
  return (inputs_.sizes().dst / margin_bytes + 3) * margin_bytes;
}

void descriptor_check::write_outputs(std::byte* outputs, const packer& pack) const {
  std::fill_n(outputs, expected_.size(), stale);
  transform_args args = inputs_.args();
  args.dst = outputs + margin_bytes;
  if (inputs_.sizes().column_sums != 0)
    args.column_sums = reinterpret_cast<std::int32_t*>(outputs + sums_start_bytes());
  pack(args);
}

std::string descriptor_check::compare(std::size_t misalignment_bytes, const packer& pack) const {
  std::byte* actual = actual_.data() + misalignment_bytes;
  write_outputs(actual, pack);
  if (std::memcmp(actual, expected_.data(), expected_.size()) == 0) return "";
  const std::byte* wrong = std::mismatch(actual, actual + expected_.size(), expected_.data()).first;
  const std::byte* sums = actual + sums_start_bytes();
  const bool is_sum = inputs_.sizes().column_sums != 0 && wrong >= sums - margin_bytes / 2;
  const std::string place = is_sum ? std::to_string(wrong - sums) + " of the sums"
                                   : std::to_string(wrong - (actual + margin_bytes));
  return "byte " + place + " differs from the reference";
}

std::string descriptor_check::first_fault(isa level) const {
  const auto deferred = with_shape_deferred(desc_);
  const transform fixed(desc_, {level});
  const transform open(deferred.first, {level});
  // Not every layout may grow.
  transform_desc open_strides = deferred.first;
  open_strides.k = desc_.k;
  open_strides.n = desc_.n;
  const transform of_fixed_extents(open_strides, {level});
  const bool has_operands = desc_.scales || desc_.zero_points || desc_.gather != index_type::none ||
                            (desc_.column_sums && desc_.dst.sums_at == sums_place::own_array);

  const packer whole = [&](const transform_args& args) {
    return has_operands ? fixed.execute(args) : fixed.execute(args.src, args.dst);
  };
  const packer shape_deferred = [&](transform_args args) {
    args.shape = deferred.second;
    open.execute(args);
  };
  const packer in_windows = [&](transform_args args) {
    for (const matrix_window& part : quarters(desc_)) {
      args.window = part;
      fixed.execute(args);
    }
  };
  const packer appended = [&](transform_args args) {
    args.shape = deferred.second;
    for (const matrix_window& part : quarters(desc_)) {
      args.window = part;
      of_fixed_extents.execute(as_append(desc_, args));
    }
  };

  const std::array<std::pair<const char*, packer>, 4> ways{
      {{"", whole},
       {" with the shape at run time", shape_deferred},
       {" in windows", in_windows},
       {" in appended windows", appended}}};
  for (const auto& [way, pack] : ways) {
    for (const std::size_t misalignment_bytes : {0U, 1U}) {
      const std::string fault = compare(misalignment_bytes, pack);
      if (!fault.empty()) return fault + way;
    }
  }
  return "";
}

}  // namespace tilepack::cli

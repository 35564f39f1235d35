#include <cstdint>
#include <tuple>

#include <tilepack/descriptor.hpp>

#include "src/core/names.hpp"
#include "src/pack/measure.hpp"
#include "src/pack/operands.hpp"
#include "src/pack/validate.hpp"

namespace tilepack {
inline namespace v1 {
namespace {

auto fields(const source_layout& src, data_type type) {
  return std::tuple(type, src.order, src.ld, src.nibbles, src.format);
}

auto fields(const group_scales& scales) {
  return std::tuple(scales.k, scales.type, scales.zero_points);
}

// Here and below, all but the optional ones.
auto fields(const packed_layout& dst, data_type type) {
  return std::tuple(type, dst.k_group, dst.panel_width, dst.ld, dst.panel_stride, dst.k_align,
                    dst.tail, dst.k_block, dst.last_block, dst.k_block_stride,
                    dst.column_interleave, dst.nibbles, dst.sums_at);
}

auto fields(const block_values& values) {
  return std::tie(values.type, values.k, values.n, values.transposed, values.ld);
}

auto fields(const transform_desc& desc) {
  return std::tuple_cat(
      std::tie(desc.k, desc.n), fields(desc.src, packing::plain_type(desc)),
      fields(desc.dst, packing::packed_type(desc)),
      std::tie(desc.column_sums, desc.sums_factor, desc.sums_at, desc.gather, desc.kind));
}

void take_from_shape(dim& field, dim given) {
  if (field == at_run_time) field = given;
}

void check_index(dim index, dim extent, const char* axis) {
  if (index >= 0 && index < extent) return;
  refuse(status::invalid_argument, "the element's ", axis, " is ", index,
         ", but must be at least 0 and below the matrix's ", axis, ", which is ", extent);
}

}  // namespace

bool operator==(const source_layout& a, const source_layout& b) noexcept {
  return fields(a, a.type) == fields(b, b.type);
}
bool operator==(const group_scales& a, const group_scales& b) noexcept {
  return fields(a) == fields(b);
}
bool operator==(const packed_layout& a, const packed_layout& b) noexcept {
  return fields(a, a.type) == fields(b, b.type) && a.scales == b.scales;
}
bool operator==(const block_values& a, const block_values& b) noexcept {
  return fields(a) == fields(b);
}
bool operator==(const transform_desc& a, const transform_desc& b) noexcept {
  return fields(a) == fields(b) && a.dst.scales == b.dst.scales && a.scales == b.scales &&
         a.zero_points == b.zero_points;
}

int element_bits(data_type type) { return checked_row(data_types, type, "type").bits; }

packed_layout resolve(const transform_desc& desc) {
  const packing::valid_desc valid = packing::with_open_strides(packing::validate(desc));
  // Zero stands in for an unknown extent; what follows from it is not taken over.
  const geometry matrix = packing::measure(valid, {.k = 0, .n = 0});
  packed_layout dst = desc.dst;
  dst.type = valid.desc.dst.type;
  dst.sums_at = valid.sums_at;
  dst.k_group = matrix.k_group;
  dst.k_align = matrix.k_align;
  if (dst.panel_width == automatic && desc.n != at_run_time) dst.panel_width = matrix.panel_width;
  if (dst.ld == automatic) dst.ld = dst.panel_width;
  const bool ld_known = dst.ld != automatic && dst.ld != at_run_time;
  const bool rows_known = desc.k != at_run_time || dst.k_block != automatic;
  const bool sums_known = dst.sums_at != sums_place::after_each_panel || dst.panel_width > 0;
  if (dst.panel_stride == automatic && rows_known && ld_known && sums_known) {
    dst.panel_stride = matrix.panel_stride;
  }
  if (dst.k_block != automatic && dst.k_block_stride == automatic && desc.n != at_run_time &&
      ld_known && dst.panel_stride >= 0) {
    dst.k_block_stride = matrix.k_block_stride;
  }
  return dst;
}

transform_desc with_shape(const transform_desc& desc, const run_time_shape& shape) {
  const packing::valid_desc valid = packing::validate(desc);
  const geometry matrix = packing::measure(valid, packing::agreed_shape(valid.desc, shape));
  packing::measure_operands(valid, matrix);
  // An empty matrix takes any stride, but one that reads as at_run_time must not stay.
  const auto stride = [](dim given) { return given == at_run_time ? automatic : given; };
  transform_desc fixed = desc;
  fixed.k = matrix.k;
  fixed.n = matrix.n;
  take_from_shape(fixed.src.ld, stride(shape.src_ld));
  take_from_shape(fixed.dst.ld, stride(shape.dst_ld));
  take_from_shape(fixed.dst.panel_stride, stride(shape.panel_stride));
  return fixed;
}

transform_desc inverse(const transform_desc& desc) {
  if (packing::validate(desc).desc.kind == transform_kind::convert_packed) {
    refuse(status::unsupported, "kind is convert_packed, but only pack and unpack have an ",
           "inverse; unpack the result as it is");
  }
  if (desc.kind == transform_kind::look_up) {
    refuse(status::unsupported, "kind is look_up, but only pack and unpack have an inverse");
  }
  transform_desc undoing = desc;
  undoing.kind = desc.kind == transform_kind::pack ? transform_kind::unpack : transform_kind::pack;
  if (desc.dst.scales) {
    undoing.dst.type = packing::packed_type(desc);
    undoing.scales = undoing.zero_points = std::nullopt;
    if (!row_of(packing::plain_type(desc)).is_wide_float()) {
      undoing.src = {data_type::f32, desc.src.order};
    }
  }
  return packing::validate(undoing).desc;
}

dim element_offset(const transform_desc& desc, dim k, dim n) {
  const geometry matrix = packing::fixed_geometry(packing::validate(desc));
  check_index(k, matrix.k, "k");
  check_index(n, matrix.n, "n");
  return matrix.packed_offset(k, n);
}

}  // namespace v1
}  // namespace tilepack

std::size_t std::hash<tilepack::transform_desc>::operator()(
    const tilepack::transform_desc& desc) const noexcept {
  constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
  std::uint64_t mixed = 0;
  // Each field has its own odd factor, so that no multiplication waits for another.
  const auto mix = [&](auto... field) {
    std::uint64_t factor = golden_ratio;
    mixed *= golden_ratio;
    ((mixed += static_cast<std::uint64_t>(field) * (factor *= golden_ratio)), ...);
  };
  std::apply(mix, tilepack::fields(desc));
  if (desc.dst.scales) std::apply(mix, tilepack::fields(*desc.dst.scales));
  for (const auto* values : {&desc.scales, &desc.zero_points}) {
    *values ? std::apply(mix, tilepack::fields(**values)) : mix();
  }
  return mixed ^ (mixed >> 32);
}

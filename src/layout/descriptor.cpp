#include <cstdint>
#include <tuple>

#include <tilepack/descriptor.hpp>

#include "src/layout/measure.hpp"
#include "src/layout/names.hpp"
#include "src/layout/validate.hpp"

namespace tilepack {
inline namespace v1 {
namespace {

auto fields(const source_layout& src) { return std::tie(src.type, src.order, src.ld); }

auto fields(const packed_layout& dst) {
  return std::tie(dst.type, dst.k_group, dst.panel_width, dst.ld, dst.panel_stride, dst.k_align,
                  dst.tail);
}

auto fields(const transform_desc& desc) {
  return std::tuple_cat(std::tie(desc.k, desc.n), fields(desc.src), fields(desc.dst),
                        std::tie(desc.column_sums));
}

void take_from_shape(dim& field, dim given) {
  if (field == at_run_time) field = given;
}

void check_index(dim index, dim extent, const char* axis) {
  if (index >= 0 && index < extent) return;
  layout::refuse(status::invalid_argument, "the element's ", axis, " is ", index,
                 ", but must be at least 0 and below the matrix's ", axis, ", which is ", extent);
}

}  // namespace

bool operator==(const source_layout& a, const source_layout& b) noexcept {
  return fields(a) == fields(b);
}
bool operator==(const packed_layout& a, const packed_layout& b) noexcept {
  return fields(a) == fields(b);
}
bool operator==(const transform_desc& a, const transform_desc& b) noexcept {
  return fields(a) == fields(b);
}

int element_bits(data_type type) {
  return layout::checked_row(layout::data_types, type, "type").bits;
}

packed_layout resolve(const transform_desc& desc) {
  layout::valid_desc valid = layout::validate(desc);
  // Whether panels overlap depends on `ld`, so only a call that gives one can tell.
  if (desc.dst.ld == at_run_time) valid.desc.dst.panel_stride = automatic;
  // Zero stands in for an unknown extent; what follows from it is not taken over.
  const layout::geometry matrix = layout::measure(valid, {.k = 0, .n = 0});
  packed_layout dst = desc.dst;
  dst.k_group = matrix.k_group;
  dst.k_align = matrix.k_align;
  if (dst.panel_width == automatic && desc.n != at_run_time) dst.panel_width = matrix.panel_width;
  if (dst.ld == automatic) dst.ld = dst.panel_width;
  const bool ld_known = dst.ld != automatic && dst.ld != at_run_time;
  if (dst.panel_stride == automatic && desc.k != at_run_time && ld_known) {
    dst.panel_stride = matrix.panel_stride;
  }
  return dst;
}

transform_desc with_shape(const transform_desc& desc, const run_time_shape& shape) {
  const layout::geometry matrix = layout::measure_call(layout::validate(desc), shape);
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

dim element_offset(const transform_desc& desc, dim k, dim n) {
  const layout::geometry matrix = layout::fixed_geometry(desc);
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
  const auto mix = [&](auto field) {
    mixed = (mixed ^ static_cast<std::uint64_t>(field)) * golden_ratio;
  };
  std::apply([&](auto... field) { (mix(field), ...); }, tilepack::fields(desc));
  return mixed ^ (mixed >> 32);
}

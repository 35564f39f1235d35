#include "src/pack/scale_choice.hpp"

#include <algorithm>
#include <cmath>

#include "src/core/numbers.hpp"

namespace tilepack::packing {
namespace {

using reference::decode;
using reference::encode;

float largest_of(const data_type_row& type) { return decode(type, type.largest_code()); }

// The least value of the type that is no smaller, so that no element is cut off. NaN if none is.
float rounded_up(const data_type_row& type, float scale) {
  if (scale == 0) return 0;
  scale = std::max(scale, least_scale);
  if (!std::isfinite(scale)) return NAN;
  const std::uint32_t nearest = encode(type, scale);
  const float up = decode(type, nearest + (decode(type, nearest) < scale ? 1 : 0));
  return std::isfinite(up) ? up : NAN;
}

float chosen_scale(const data_type_row& elements, const group_scales& format,
                   group_extremes reach) {
  if (std::isnan(reach.below) || std::isnan(reach.above)) return NAN;
  const data_type_row& type = row_of(format.type);
  const scale_steps steps = steps_of(elements, format.type, format.zero_points);
  if (format.zero_points) return rounded_up(type, (reach.below + reach.above) / steps.long_side);

  const bool turns = turns_scales(elements, type) && reach.above > reach.below;
  if (turns) std::swap(reach.below, reach.above);
  const float scale =
      rounded_up(type, std::max(reach.below / steps.long_side, reach.above / steps.short_side));
  return turns && !std::isnan(scale) ? -scale : scale;
}

}  // namespace

scale_steps steps_of(const data_type_row& elements, data_type scales, bool has_zero_points) {
  // Half a step beyond 6, which loses less than a scale twice as large.
  if (elements.value == data_type::f4_e2m1 && scales == data_type::f8_e8m0) return {7, 7};
  if (!elements.is_integer()) return {largest_of(elements), largest_of(elements)};
  if (has_zero_points) return {static_cast<float>(elements.mask()), 0};
  return {static_cast<float>(-elements.least()), static_cast<float>(elements.most()) + 0.5F};
}

void group_extremes::include(float x) {
  float& side = std::signbit(x) ? below : above;
  if (std::isnan(x) || std::abs(x) > side) side = std::abs(x);
}

group_quantizer::group_quantizer(data_type elements, const group_scales& format,
                                 group_extremes extremes)
    : elements_(row_of(elements)) {
  const float scale = chosen_scale(elements_, format, extremes);
  scale_code_ = encode(row_of(format.type), scale);
  reciprocal_ = 1 / (scale == 0 ? std::copysign(least_scale, scale) : scale);
  if (!format.zero_points) return;
  zero_point_ =
      std::nearbyint(extremes.below * reciprocal_) + static_cast<float>(elements_.least());
}

std::uint32_t group_quantizer::zero_point_code() const {
  return encode(row_of(zero_point_type(elements_.value)), zero_point_);
}

std::uint32_t group_quantizer::code_of(float x) const {
  const float steps = x * reciprocal_;
  if (std::isnan(steps)) return encode(elements_, NAN);
  return encode(elements_, elements_.is_integer() ? std::nearbyint(steps) + zero_point_ : steps);
}

}  // namespace tilepack::packing

// The scalar definition of how a group of floats gets its scale, its zero point and its codes.
// All of it needs `reference::ieee_arithmetic`.
#pragma once

#include <cstdint>

#include "src/core/data_types.hpp"

namespace tilepack::packing {

// The least normal f32. A smaller scale would have no reciprocal.
inline constexpr float least_scale = 0x1p-126F;

// How many steps of the scale a group may reach from zero. A signed integer has one step more on
// its negative side, and on the other half a step beyond its last code still rounds to that.
struct scale_steps {
  float long_side;
  float short_side;
};
scale_steps steps_of(const data_type_row& elements, data_type scales, bool has_zero_points);

// Whether a negative scale may turn the long side upwards.
constexpr bool turns_scales(const data_type_row& elements, const data_type_row& scales) {
  return elements.is_integer() && scales.code != encoding::power_of_two;
}

// How far a group reaches below and above zero. Both are magnitudes, and a NaN sticks.
struct group_extremes {
  float below = 0;
  float above = 0;

  void include(float x);
};

class group_quantizer {
 public:
  group_quantizer(data_type elements, const group_scales& format, group_extremes extremes);

  std::uint32_t scale_code() const { return scale_code_; }
  std::uint32_t zero_point_code() const;
  std::uint32_t code_of(float x) const;

 private:
  const data_type_row& elements_;
  std::uint32_t scale_code_;
  float reciprocal_;
  float zero_point_ = 0;
};

}  // namespace tilepack::packing

// What happens to an element between its load and its store.
#pragma once

#include <tilepack/descriptor.hpp>

namespace tilepack::packing {

enum class conversion {
  none,
  sign_flip,
  dequantize,  // through f32: (x - zero point) * scale
  quantize,    // through f32: x / scale + zero point
};

constexpr bool goes_through_f32(conversion how) { return how >= conversion::dequantize; }

void check_scales(const transform_desc& desc, const block_values& scales);
void check_zero_points(const transform_desc& desc, const block_values& zero_points);

// Refuses types, scales and zero points that do not go together.
conversion checked_conversion(const transform_desc& desc);

}  // namespace tilepack::packing

// How `quantize_a` rounds a row of A. The reference and the kernels agree on every code and scale.
#pragma once

#include <numeric>

#include <tilepack/descriptor.hpp>

namespace tilepack::multiplying {

// The rows of K that share a scale of A: the most, up to 128, that no group of B cuts through.
inline dim a_group_rows(const group_scales& of_b) {
  constexpr dim most = 128;
  return of_b.k == automatic ? most : std::gcd(of_b.k, most);
}

// A group's size is its largest magnitude, or this if that is less, which keeps the scale and its
// inverse normal. Codes are a * (127 / size), rounded to nearest even, and the scale is size / 127.
// A size that is not finite gives a NaN for a scale.
inline constexpr float least_size_of_a = 0x1p-118F;
inline constexpr float most_code_of_a = 127;

}  // namespace tilepack::multiplying

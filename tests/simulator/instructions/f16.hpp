// Conversions between f32 and f16 on the bits, since F16C ignores the thread's flush modes.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace tilepack::simulator {

inline std::uint32_t widened_f16(std::uint32_t half) {
  const std::uint32_t sign = (half & 0x8000) << 16;
  const std::uint32_t magnitude = half & 0x7fff;
  if (magnitude > 0x7c00) return sign | 0x7fc00000 | magnitude << 13;
  if (magnitude == 0x7c00) return sign | 0x7f800000;
  if (magnitude >= 0x0400) return sign | ((magnitude << 13) + ((127 - 15) << 23));
  return sign | std::bit_cast<std::uint32_t>(static_cast<float>(magnitude) * 0x1p-24F);
}

// To nearest even.
inline std::uint16_t narrowed_to_f16(std::uint32_t single) {
  constexpr std::uint32_t least_normal_exponent = 127 - 14;
  const std::uint32_t sign = single >> 16 & 0x8000;
  const std::uint32_t exponent = single >> 23 & 0xff;
  const std::uint32_t fraction = single & 0x7fffff;
  if (exponent == 0xff && fraction != 0) {
    return static_cast<std::uint16_t>(sign | 0x7e00 | fraction >> 13);
  }
  const std::uint32_t kept_exponent = std::max(exponent, least_normal_exponent);
  const std::uint32_t dropped_bits = std::min(13 + kept_exponent - exponent, 25U);
  const std::uint32_t significand = fraction | 0x800000;
  const std::uint32_t bias = (1U << (dropped_bits - 1)) - 1 + (significand >> dropped_bits & 1);
  // The leading one, and a carry out of the fraction, each add one to the exponent.
  const std::uint32_t magnitude =
      ((kept_exponent - least_normal_exponent) << 10) + ((significand + bias) >> dropped_bits);
  return static_cast<std::uint16_t>(sign | std::min(magnitude, 0x7c00U));
}

}  // namespace tilepack::simulator

// The arithmetic of the bf16 dot products, which take denormals as zero and never give one.
#pragma once

#include <bit>
#include <cstdint>

namespace tilepack::simulator {

inline float flushed(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  return std::bit_cast<float>((bits & 0x7f800000) == 0 ? bits & 0x80000000 : bits);
}

inline float even_of(std::uint32_t pair) { return flushed(std::bit_cast<float>(pair << 16)); }
inline float odd_of(std::uint32_t pair) { return flushed(std::bit_cast<float>(pair & 0xffff0000)); }

// Fused, and faster than std::fma: a double holds the product exactly, and is so wide that
// rounding the sum twice changes nothing.
inline float add_product(float sum, double a, double b) {
  return flushed(static_cast<float>(a * b + static_cast<double>(sum)));
}

}  // namespace tilepack::simulator

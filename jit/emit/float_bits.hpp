// The fields of an f32, for the constants that decoding and encoding work with.
#pragma once

#include <bit>
#include <cstdint>

namespace tilepack::jit {

inline constexpr std::uint32_t sign_bit = 0x80000000;
inline constexpr std::uint32_t exponent_bits = 0x7F800000;
inline constexpr std::uint32_t quiet_bit = 0x00400000;
inline constexpr std::uint32_t high_half = 0xFFFF0000;  // what a bf16 keeps
inline constexpr int mantissa_bits = 23;

constexpr std::uint32_t bits_of(float number) { return std::bit_cast<std::uint32_t>(number); }

constexpr std::uint32_t in_both_halves(std::uint32_t half) { return half << 16 | half; }

}  // namespace tilepack::jit

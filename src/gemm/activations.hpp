// SiLU and both GELUs are x / (1 + 2^(x * P(x^2))), each with its own polynomial P. The reference
// and the kernels share these numbers and their order of operations, so they agree bit for bit.
#pragma once

#include <array>
#include <span>

#include <tilepack/gemm_descriptor.hpp>

namespace tilepack::multiplying::activations {

// Polynomials have their highest power first.
// NOLINTBEGIN(modernize-use-std-numbers): they are fitted, and only near those
inline constexpr std::array silu{-0x1.715476p+0F};
inline constexpr std::array gelu_tanh{-0x1.a5a7d0p-4F, -0x1.26aec2p+1F};
inline constexpr std::array gelu_erf{-0x1.5c37c8p-28F, 0x1.99c604p-22F, -0x1.7fdb6ep-17F,
                                     0x1.4ea9d4p-13F,  0x1.8a7894p-14F, -0x1.ad6798p-4F,
                                     -0x1.26aeccp+1F};

// 2^f, for f from -0.5 to 0.5.
inline constexpr std::array power_of_two{0x1.5bba28p-10F, 0x1.3cea90p-7F, 0x1.c6b752p-5F,
                                         0x1.ebf9bcp-3F,  0x1.62e42ap-1F, 1.0F};
// NOLINTEND(modernize-use-std-numbers)

// Beyond it a GELU is x or 0 to within rounding, and P keeps its last value.
inline constexpr float most_square = 36;

// The first keeps the power normal, and the second makes it infinite.
inline constexpr float least_exponent = -125;
inline constexpr float most_exponent = 128;

// Adding it rounds a small number to a whole one, which is then in the lowest bits.
inline constexpr float rounder = 0x1.8p23F;

constexpr std::span<const float> polynomial_of(activation_function function) {
  if (function == activation_function::gelu_erf) return gelu_erf;
  if (function == activation_function::gelu_tanh) return gelu_tanh;
  return silu;
}

}  // namespace tilepack::multiplying::activations

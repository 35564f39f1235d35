// How the float types are laid out, for tests that make numbers without the library.
#pragma once

#include <bit>
#include <cstdint>
#include <cstdlib>
#include <optional>

#include <tilepack/descriptor.hpp>

namespace tilepack::test {

struct float_fields {
  std::uint32_t exponent_bits;
  std::uint32_t fraction_bits;

  // A normal number. `exponent` has no bias, and wraps if it is negative.
  std::uint32_t number(std::uint32_t sign, std::uint32_t exponent, std::uint32_t fraction) const {
    const std::uint32_t bias = (1U << (exponent_bits - 1)) - 1;
    return (sign << exponent_bits | (exponent + bias)) << fraction_bits | fraction;
  }
};

// Nothing for an integer, or for f8_e8m0, which has no sign.
inline std::optional<float_fields> float_fields_of(data_type type) {
  switch (type) {
    case data_type::f32:
      return float_fields{8, 23};
    case data_type::bf16:
      return float_fields{8, 7};
    case data_type::f16:
      return float_fields{5, 10};
    case data_type::f8_e5m2:
      return float_fields{5, 2};
    case data_type::f8_e4m3:
      return float_fields{4, 3};
    case data_type::f4_e2m1:
      return float_fields{2, 1};
    default:
      return std::nullopt;
  }
}

// The element for a whole number that `type` holds exactly. A negative integer has all 32 bits.
inline std::uint32_t whole_element(dim value, data_type type) {
  const std::optional<float_fields> fields = float_fields_of(type);
  if (!fields || value == 0) return static_cast<std::uint32_t>(value);
  const auto single = std::bit_cast<std::uint32_t>(static_cast<float>(std::abs(value)));
  return fields->number(value < 0 ? 1 : 0, (single >> 23) - 127,
                        (single & 0x7FFFFF) >> (23 - fields->fraction_bits));
}

}  // namespace tilepack::test

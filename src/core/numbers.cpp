#include "src/core/numbers.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace tilepack {
inline namespace v1 {
namespace reference {
namespace {

constexpr std::uint32_t quiet_nan = 0x7FC00000;
constexpr int f32_mantissa_bits = 23;

float magnitude_of(const data_type_row& type, std::uint32_t code) {
  const int m = type.mantissa_bits;
  const std::uint32_t mantissa = code & ((1U << m) - 1);
  if (code > type.overflow_code()) {
    const std::uint32_t payload = type.code == encoding::ieee ? mantissa : 0;
    return std::bit_cast<float>(quiet_nan | payload << (f32_mantissa_bits - m));
  }
  if (code == type.overflow_code() && type.code == encoding::ieee) return INFINITY;
  const auto exponent = static_cast<int>(code >> m);
  const std::uint32_t significand = exponent == 0 ? mantissa : mantissa + (1U << m);
  return std::ldexp(static_cast<float>(significand), std::max(exponent, 1) - type.bias() - m);
}

std::uint32_t code_of_nan(const data_type_row& type, float nan) {
  if (type.code == encoding::one_nan) return type.overflow_code() + 1;
  const std::uint32_t kept = type.is_wide_float() ? std::bit_cast<std::uint32_t>(nan) : 0;
  const std::uint32_t mantissa = (kept | quiet_nan) & ((1U << f32_mantissa_bits) - 1);
  return type.overflow_code() | mantissa >> (f32_mantissa_bits - type.mantissa_bits);
}

std::uint32_t code_of_magnitude(const data_type_row& type, float magnitude) {
  if (std::isinf(magnitude)) return type.overflow_code();
  const int least_exponent = 1 - type.bias();
  const int exponent =
      magnitude == 0 ? least_exponent : std::max(std::ilogb(magnitude), least_exponent);
  // The leading one of the significand adds the 1 that a normal number's exponent has more.
  const float significand = std::nearbyint(std::ldexp(magnitude, type.mantissa_bits - exponent));
  const std::uint32_t code =
      (static_cast<std::uint32_t>(exponent - least_exponent) << type.mantissa_bits) +
      static_cast<std::uint32_t>(significand);
  return std::min(code, type.overflow_code());
}

// For a value that is not negative. It rounds down, and zero gets the least code.
std::uint32_t code_of_power(const data_type_row& type, float value) {
  return std::bit_cast<std::uint32_t>(value) >> f32_mantissa_bits & type.mask();
}

}  // namespace

float decode(const data_type_row& type, std::uint32_t code) noexcept {
  const bool is_negative = (code & type.sign_bit()) != 0;
  switch (type.code) {
    case encoding::unsigned_integer:
    case encoding::signed_integer:
      return static_cast<float>(type.integer(code));
    case encoding::power_of_two:
      return code == type.mask() ? NAN : std::ldexp(1.0F, static_cast<int>(code) - 127);
    default:
      return std::copysign(magnitude_of(type, code & ~type.sign_bit()), is_negative ? -1.0F : 1.0F);
  }
}

std::uint32_t encode(const data_type_row& type, float value) noexcept {
  if (type.code == encoding::power_of_two) return code_of_power(type, value);
  if (std::isnan(value) && (type.is_integer() || type.code == encoding::finite)) return 0;
  if (type.is_integer()) {
    const float nearest = std::clamp(std::nearbyint(value), static_cast<float>(type.least()),
                                     static_cast<float>(type.most()));
    return static_cast<std::uint32_t>(static_cast<std::int32_t>(nearest)) & type.mask();
  }
  const std::uint32_t sign = std::signbit(value) ? type.sign_bit() : 0;
  return sign |
         (std::isnan(value) ? code_of_nan(type, value) : code_of_magnitude(type, std::abs(value)));
}

}  // namespace reference
}  // namespace v1
}  // namespace tilepack

// One row for each element type. Everything else thinks in bit widths.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include <tilepack/descriptor.hpp>

namespace tilepack {

enum class encoding {
  ieee,          // the top exponent is infinity or NaN
  one_nan,       // all ones is NaN, and there is no infinity
  finite,        // every code is a number
  power_of_two,  // an exponent alone; all ones is NaN
  signed_integer,
  unsigned_integer,
};

struct data_type_row {
  data_type value;
  std::string_view name;
  int bits;
  encoding code;
  int mantissa_bits = 0;

  constexpr bool is_integer() const { return code >= encoding::signed_integer; }
  constexpr bool is_wide_float() const { return bits >= 16 && !is_integer(); }

  constexpr std::uint32_t mask() const { return ~0U >> (32 - bits); }
  constexpr std::uint32_t sign_bit() const { return 1U << (bits - 1); }

  // Of an integer type.
  constexpr std::int64_t least() const {
    return code == encoding::signed_integer ? -std::int64_t{sign_bit()} : 0;
  }
  constexpr std::int64_t most() const { return least() + mask(); }
  constexpr std::int64_t integer(std::uint32_t of_code) const {
    return of_code + ((of_code & sign_bit()) != 0 ? 2 * least() : 0);
  }

  // Of a float type. The overflow code is that of infinity, or else of the largest number.
  constexpr int bias() const { return (1 << (bits - 2 - mantissa_bits)) - 1; }
  constexpr std::uint32_t overflow_code() const {
    if (code == encoding::ieee) return sign_bit() - (1U << mantissa_bits);
    return sign_bit() - (code == encoding::one_nan ? 2 : 1);
  }
  constexpr std::uint32_t largest_code() const {
    return overflow_code() - (code == encoding::ieee ? 1 : 0);
  }
};

inline constexpr std::array<data_type_row, 12> data_types{{
    {data_type::f32, "f32", 32, encoding::ieee, 23},
    {data_type::f16, "f16", 16, encoding::ieee, 10},
    {data_type::bf16, "bf16", 16, encoding::ieee, 7},
    {data_type::f8_e4m3, "f8_e4m3", 8, encoding::one_nan, 3},
    {data_type::f8_e5m2, "f8_e5m2", 8, encoding::ieee, 2},
    {data_type::s32, "s32", 32, encoding::signed_integer},
    {data_type::s8, "s8", 8, encoding::signed_integer},
    {data_type::u8, "u8", 8, encoding::unsigned_integer},
    {data_type::s4, "s4", 4, encoding::signed_integer},
    {data_type::u4, "u4", 4, encoding::unsigned_integer},
    {data_type::f4_e2m1, "f4_e2m1", 4, encoding::finite, 1},
    {data_type::f8_e8m0, "f8_e8m0", 8, encoding::power_of_two},
}};

// For a type that is known to be valid. The rows are in the enum's order.
constexpr const data_type_row& row_of(data_type type) {
  return data_types[static_cast<std::size_t>(type)];
}

constexpr data_type type_or(data_type given, data_type otherwise) {
  return given == data_type::implied ? otherwise : given;
}

constexpr bool is_byte_integer(data_type type) {
  return type == data_type::s8 || type == data_type::u8;
}

// How a packed matrix with scales stores the zero points of these elements.
constexpr data_type zero_point_type(data_type elements) {
  return row_of(elements).code == encoding::signed_integer ? data_type::s8 : data_type::u8;
}

// Up to the byte that holds the last of them.
constexpr std::size_t bytes_of(dim elements, dim bits) {
  return static_cast<std::size_t>(bits == 4 ? elements - elements / 2 : elements * (bits / 8));
}

// A VNNI group: the K values of one column that a dot product reads as one 32-bit lane.
inline constexpr dim group_bytes = 4;

}  // namespace tilepack

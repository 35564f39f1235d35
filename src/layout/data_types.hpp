// One row for each element type. Everything else thinks in bit widths.
#pragma once

#include <array>
#include <string_view>

#include <tilepack/descriptor.hpp>

namespace tilepack::layout {

struct data_type_row {
  data_type value;
  std::string_view name;
  int bits;
};

inline constexpr std::array<data_type_row, 12> data_types{{
    {data_type::f32, "f32", 32},
    {data_type::f16, "f16", 16},
    {data_type::bf16, "bf16", 16},
    {data_type::f8_e4m3, "f8_e4m3", 8},
    {data_type::f8_e5m2, "f8_e5m2", 8},
    {data_type::s32, "s32", 32},
    {data_type::s8, "s8", 8},
    {data_type::u8, "u8", 8},
    {data_type::s4, "s4", 4},
    {data_type::u4, "u4", 4},
    {data_type::f4_e2m1, "f4_e2m1", 4},
    {data_type::f8_e8m0, "f8_e8m0", 8},
}};

// A VNNI group: the K values of one column that a dot product reads as one 32-bit lane.
inline constexpr dim group_bytes = 4;

}  // namespace tilepack::layout

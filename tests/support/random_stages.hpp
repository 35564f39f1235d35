// The part of a random case that says what happens to its elements.
#pragma once

#include <array>
#include <utility>

#include "tests/support/random_case.hpp"

namespace tilepack::test {

inline constexpr std::array all_types{data_type::f32,     data_type::f16,     data_type::bf16,
                                      data_type::f8_e4m3, data_type::f8_e5m2, data_type::s32,
                                      data_type::s8,      data_type::u8,      data_type::s4,
                                      data_type::u4,      data_type::f4_e2m1, data_type::f8_e8m0};

// The manual's rules for a pair of types.
bool is_convertible(data_type from, data_type to);
bool is_lossless(data_type from, data_type to);
bool takes_scales(data_type from, data_type to);

// A source type and a destination type that suit all the features.
std::pair<data_type, data_type> types_for(case_source& random, unsigned features);

// `desc` with its kind, group, nibble orders, sums, gather, scales and zero points chosen.
transform_desc with_stages(case_source& random, transform_desc desc, unsigned features);

}  // namespace tilepack::test

// Generated twins of `reference::decode` and `reference::encode`, a vector of columns at a time.
// They need the default floating-point modes.
#pragma once

#include "jit/pack/words.hpp"

namespace tilepack::jit {

// What is known of the floats that are encoded, and saves instructions.
struct float_facts {
  bool fit_bf16 = false;    // each has at most 8 significant bits, or is a quiet NaN that short
  bool plain_nans = false;  // a NaN is quiet and has no payload
};

// The f32 values of one row of `from`. A NaN's bits are only right if `keeps_nans` is set.
vector_register decode(const tile_columns& columns, data_type type, const word& from, int row,
                       bool keeps_nans);

// Replaces f32 values by their codes, which start at `first_bit`. Every other bit is zero.
void encode(const tile_columns& columns, data_type type, const Xbyak::Xmm& values, int first_bit,
            float_facts facts);

inline constexpr std::uint32_t quiet_nan = 0x7FC00000;

}  // namespace tilepack::jit

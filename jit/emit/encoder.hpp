// The generated form of `reference::encode`, a vector of columns at a time. Its code needs the
// default floating-point modes.
#pragma once

#include <vector>

#include "jit/emit/words.hpp"

namespace tilepack::jit {

// What is known of the floats that are encoded, and saves instructions.
struct float_facts {
  bool fit_bf16 = false;    // each has at most 8 significant bits, or is a quiet NaN that short
  bool plain_nans = false;  // a NaN is quiet and has no payload
  bool are_scaled = false;  // quantizing saturates, even into a type that has an infinity
};

// Replaces every NaN by the positive quiet one without a payload.
void make_nans_plain(const tile_columns& columns, const vector_list& rows);

// Takes the f32 values of a few rows from an even `first_row` on. Returns parts of words: codes at
// their place, and zeros elsewhere.
std::vector<word> encode(const tile_columns& columns, data_type type, vector_list rows,
                         int first_row, float_facts facts);

// Leaves the bf16 codes of `first`, and then those of `second`, side by side in `first`. The two
// may be one register.
void encode_bf16_in_order(const tile_columns& columns, const Xbyak::Xmm& first,
                          const Xbyak::Xmm& second);

}  // namespace tilepack::jit

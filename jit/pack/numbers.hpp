// Generated twins of `reference::decode` and `reference::encode`, a vector of columns at a time.
// They need the default floating-point modes.
#pragma once

#include <optional>
#include <vector>

#include "jit/pack/words.hpp"

namespace tilepack::jit {

// What is known of the floats that are encoded, and saves instructions.
struct float_facts {
  bool fit_bf16 = false;    // each has at most 8 significant bits, or is a quiet NaN that short
  bool plain_nans = false;  // a NaN is quiet and has no payload
};

// Such a type is best read into a word that is `in_halves`.
bool decodes_as_f16(data_type type);

// Gives the f32 values of a word's rows, and may overwrite the word.
class decoder {
 public:
  // A NaN's bits are only right if `keeps_nans` is set.
  decoder(const tile_columns& columns, data_type type, const word& from, bool keeps_nans)
      : c_(columns), type_(layout::row_of(type)), from_(from), keeps_nans_(keeps_nans) {}

  vector_register next_row();

 private:
  int first_bit() const { return row_ * type_.bits; }
  void isolate(const Xbyak::Xmm& x, int to_bit) const;
  void integer(const Xbyak::Xmm& x) const;
  void power_of_two(const Xbyak::Xmm& x) const;
  void nibble_float(const Xbyak::Xmm& x) const;
  void half_float(const Xbyak::Xmm& x);
  void mend_exponents(const Xbyak::Xmm& halves) const;

  const tile_columns& c_;
  const layout::data_type_row& type_;
  const word& from_;
  bool keeps_nans_;
  int row_ = 0;                              // of the word
  std::optional<vector_register> two_rows_;  // as f16, one after the other
};

// Replaces every NaN by the positive quiet one without a payload.
void make_nans_plain(const tile_columns& columns, const vector_list& rows);

// Takes the f32 values of a few rows from an even `first_row` on. Returns parts of words: codes at
// their place, and zeros elsewhere.
std::vector<word> encode(const tile_columns& columns, data_type type, vector_list rows,
                         int first_row, float_facts facts);

}  // namespace tilepack::jit

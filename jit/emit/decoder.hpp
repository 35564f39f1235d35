// The generated form of `reference::decode`, a vector of columns at a time. Its code needs the
// default floating-point modes.
#pragma once

#include <optional>

#include "jit/emit/words.hpp"

namespace tilepack::jit {

// Whether the type's codes become f16 on their way to f32. Such a type is best read into a word
// that is `in_halves`.
bool decodes_as_f16(data_type type);

// Gives the f32 values of a word's rows, and may overwrite the word.
class decoder {
 public:
  // A NaN's bits are only right if `keeps_nans` is set.
  decoder(const tile_columns& columns, data_type type, const word& from, bool keeps_nans)
      : c_(columns),
        type_(row_of(type)),
        from_{from.bits, from.rows, from.in_halves},
        keeps_nans_(keeps_nans) {}

  vector_register next_row();

  // Any one row of whole words, for a caller with few registers. It writes only `result`, which
  // may be `words`.
  static void one_row(const tile_columns& columns, data_type type, const Xbyak::Xmm& result,
                      const Xbyak::Xmm& words, int row);

 private:
  struct source {
    Xbyak::Xmm bits;
    int rows;
    bool in_halves;
  };

  decoder(const tile_columns& columns, const data_type_row& type, const Xbyak::Xmm& words, int row)
      : c_(columns),
        type_(type),
        from_{words, word_bits / type.bits, false},
        row_(row),
        is_alone_(true) {}

  void decode(const Xbyak::Xmm& x);
  int first_bit() const { return row_ * type_.bits; }
  void isolate(const Xbyak::Xmm& x, int to_bit) const;
  void integer(const Xbyak::Xmm& x) const;
  void power_of_two(const Xbyak::Xmm& x) const;
  void look_up_nibble(const Xbyak::Xmm& x) const;
  void half_float(const Xbyak::Xmm& x);
  void mend_exponents(const Xbyak::Xmm& halves) const;

  const tile_columns& c_;
  const data_type_row& type_;
  source from_;
  bool keeps_nans_ = false;
  int row_ = 0;                              // of the word
  bool is_alone_ = false;                    // no other row follows
  std::optional<vector_register> two_rows_;  // as f16, one after the other
};

}  // namespace tilepack::jit

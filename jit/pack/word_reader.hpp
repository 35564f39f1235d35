// The load step of a tile: any layout in, words out.
#pragma once

#include "jit/emit/words.hpp"
#include "jit/pack/tile_buffer.hpp"

namespace tilepack::jit {

// Source line i goes to register i % registers, in slot i / registers.
struct arrangement {
  int registers;
  int slot_bytes;
};

class word_reader {
 public:
  word_reader(const tile_columns& columns, tile_buffer& buffer)
      : columns_(columns), buffer_(buffer), form_(buffer.form()) {}

  // As many of the rows from `first_row` on as one round of loads gives. Only whole bytes of a
  // plain `n_by_k` matrix may have a run-time `rows_left`; the rows that it lacks read as zeros.
  std::vector<word> read(int first_row, const value& rows_left, bool may_give_halves);

  // Eight lines of up to 32 nibbles. Returns their words, eight columns in a vector.
  vector_list read_nibble_rows(int first_row);

  // Loads `length` elements of each line, from `first_row` on. A constant number of lines leaves
  // zeros in the place of the missing ones.
  vector_list load_lines(const value& lines, const value& length, int first_row, bool are_columns,
                         arrangement placed);

 private:
  // Across: a line holds neighbouring columns. Along: each column is a run of rows.
  vector_register read_across(int row);
  vector_register read_halves(int first_row, int rows);
  vector_list read_along(int first_row, const value& rows);
  vector_list read_two_lanes(int first_row);
  vector_list read_two_lanes_of_sixteen(int first_row);
  void load_nibbles(const Xbyak::Xmm& vector, const Xbyak::RegExp& from, int count);

  const tile_columns& columns_;
  tile_buffer& buffer_;
  const packing::buffer_form& form_;
};

}  // namespace tilepack::jit

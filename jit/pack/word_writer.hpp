// The store step of a tile: words in, any layout out.
#pragma once

#include "jit/emit/words.hpp"
#include "jit/pack/tile_buffer.hpp"
#include "src/pack/plan/block.hpp"

namespace tilepack::jit {

class word_writer {
 public:
  // `rows` is a constant, unless each word is a line. A last group that they only begin is written
  // whole if the buffer lies across its columns.
  word_writer(const tile_columns& columns, tile_buffer& buffer, const value& rows,
              packing::route taken)
      : columns_(columns), buffer_(buffer), form_(buffer.form()), rows_(rows), taken_(taken) {}

  // Takes the tile's words in order. Each but the last is full.
  void write(word next);

  void write_zeros();

  void store(const Xbyak::RegExp& to, const Xbyak::Xmm& vector, const vector_part& part) const;

 private:
  void write_across(const word& next);
  void write_nibble_rows(const word& next);
  void write_along();

  // Stores the rows of one column, which start at `first_byte` of `lane`.
  void store_column(int column, int first_row, int rows, const Xbyak::Xmm& lane, int first_byte);

  const tile_columns& columns_;
  tile_buffer& buffer_;
  const packing::buffer_form& form_;
  value rows_;
  packing::route taken_;
  std::vector<word> waiting_;  // for the words that they are transposed with
};

}  // namespace tilepack::jit

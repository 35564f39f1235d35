// The store step of a tile: words in, any layout out.
#pragma once

#include "jit/emit/words.hpp"
#include "jit/pack/tile_buffer.hpp"
#include "src/pack/plan/pack_plan.hpp"

namespace tilepack::jit {

class word_writer {
 public:
  // `rows` is a constant, unless each word is a line. A last group that they only begin is written
  // whole if the buffer lies across its columns.
  word_writer(const tile_columns& columns, tile_buffer& buffer, const value& rows,
              const packing::pass& nest)
      : columns_(columns),
        buffer_(buffer),
        form_(buffer.form()),
        rows_(rows),
        streams_(packing::streams(nest.taken)),
        by_lanes_(nest.taken == packing::route::streamed_unaligned && !nest.wraps()) {}

  // Takes the tile's words in order. Each but the last is full.
  void write(word next);

  void write_zeros();

  void store(const Xbyak::RegExp& to, const Xbyak::Xmm& vector, const vector_part& part) const;

 private:
  void write_across(const word& next);
  void write_nibble_rows(const word& next);
  void write_along();
  void write_wide_groups(int first_row, vector_list words);
  bool fills_one_row_of_words() const;
  void write_first_elements(const word& next);

  // Stores the rows of one column, which start at `first_byte` of `lane`.
  void store_column(int column, int first_row, int rows, const Xbyak::Xmm& lane, int first_byte);

  const tile_columns& columns_;
  tile_buffer& buffer_;
  const packing::buffer_form& form_;
  value rows_;
  bool streams_;
  bool by_lanes_;              // only 16 bytes of the destination are aligned
  std::vector<word> waiting_;  // for the words that they are transposed with
};

}  // namespace tilepack::jit

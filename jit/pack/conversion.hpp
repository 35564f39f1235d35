// The step of a tile between its reader and its writer: the source's words become full words of
// the destination's type.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "jit/emit/words.hpp"
#include "jit/pack/block_values_reader.hpp"
#include "jit/pack/tile_buffer.hpp"

namespace tilepack::jit {

class conversion_stage {
 public:
  using sink = std::function<void(word)>;

  conversion_stage(const tile_columns& columns, const packing::kernel_key& key,
                   const walked_buffers& buffers, int rows, sink next);

  // Whether a word may be `in_halves`.
  bool takes_halves() const;

  // Takes the tile's words in order.
  void convert(word from);

 private:
  bool is_scaled() const { return scales_ || zero_points_; }
  void widen_nibbles(const word& from);
  void encode_batch(int end_row);
  void scale(const vector_list& rows, int row);

  // `bits` holds some rows, already at their place in a word.
  void add(vector_register bits, int first_row, int rows);
  int first_bit_of(int row) const { return row * bits_ % word_bits; }

  const tile_columns& columns_;
  const packing::kernel_key& key_;
  int bits_;  // of the destination's type
  int rows_;
  sink next_;
  std::optional<block_values_reader> scales_;
  std::optional<block_values_reader> zero_points_;
  std::vector<vector_register> batch_;  // the f32 values of the latest rows
  std::optional<word> filling_;         // a word of the destination that still lacks rows
};

// The signs of the first `rows` elements of each word.
void flip_signs(const tile_columns& columns, const Xbyak::Xmm& vector, int rows, int bits = 8);

}  // namespace tilepack::jit

// The load step for the scales and zero points of a tile.
#pragma once

#include <cstddef>
#include <optional>

#include "jit/emit/words.hpp"
#include "jit/pack/tile_buffer.hpp"

namespace tilepack::jit {

// Gives the values as f32. They are loaded again only if they change from row to row.
class block_values_reader {
 public:
  block_values_reader(const tile_columns& columns, const walked_buffers& buffers, std::size_t role)
      : columns_(columns), buffer_(columns.owner(), buffers, role) {}

  Xbyak::Xmm of_row(int row);

 private:
  const tile_columns& columns_;
  tile_buffer buffer_;
  std::optional<vector_register> values_;
};

}  // namespace tilepack::jit

// Deals a conversion table out into matrices, and holds what was packed from each against it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <tilepack/transform.hpp>

#include "tests/conversion/conversion_table.hpp"

namespace tilepack::test {

// The elements that share a scale and a zero point.
struct block_extents {
  dim k = automatic;
  dim n = automatic;
};

// The matrices are square. Each block takes the next inputs of one row of the table.
class table_matrices {
 public:
  table_matrices(const conversion_table& table, source_order order, dim side, block_extents block);

  const transform_desc& desc() const { return desc_; }

  // Fills the buffers with the next matrix. False once every result has had its turn.
  bool next();
  transform_args args();

  // The first element of the destination that differs from the table, or nothing.
  std::string first_difference();

 private:
  using bytes = std::vector<std::uint8_t>;

  struct table_cell {
    std::size_t row = 0;
    std::size_t input = 0;
  };

  void fill_block(dim block_k, dim block_n);
  table_cell& cell_at(dim k, dim n) { return cells_[static_cast<std::size_t>(k * side_ + n)]; }

  const conversion_table& table_;
  transform_desc desc_;
  dim side_;
  block_extents block_;  // with no automatic extent
  dim blocks_down_;
  dim blocks_across_;
  table_cell next_cell_;
  std::vector<table_cell> cells_;
  bytes src_, dst_, scales_, zero_points_;
};

}  // namespace tilepack::test

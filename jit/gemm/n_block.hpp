// The columns that a column of tiles shares, and where B has them.
#pragma once

#include <cstddef>
#include <vector>

#include "jit/gemm/column_lanes.hpp"

namespace tilepack::jit {

// Some of a block's columns that lie side by side in one panel.
struct b_strip {
  variable panel_offset_bytes;  // from the call's first panel
  variable column;              // in the panel
};

struct n_block {
  int vectors;
  int columns;  // or the most that there can be
  const column_lanes& whole;
  const column_lanes& last;
  int strip_vectors;
  std::vector<b_strip> strips{};

  const column_lanes& lanes(int vector) const { return vector + 1 < vectors ? whole : last; }
  std::size_t strip_of(int vector) const {
    return static_cast<std::size_t>(vector / strip_vectors);
  }
};

}  // namespace tilepack::jit

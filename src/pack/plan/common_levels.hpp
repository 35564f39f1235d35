// The loop levels that copy-only and converting nests are both built from.
#pragma once

#include <algorithm>

#include "src/pack/plan/tile_shapes.hpp"

namespace tilepack::packing {

inline constexpr level each_panel{axis::panels, 1};

// Enough to hide a loop's own instructions.
inline constexpr dim tiles_per_iteration = 4;

// A strip is a few rows of a `k_by_n` matrix that are read side by side, across all panels.
// Prefetchers follow about this many streams.
inline constexpr dim most_strip_rows = 16;

inline dim largest_group(const kernel_key& key) {
  return std::max(key.source().group, key.destination().group);
}

inline level across_columns(const tile_shape& tile, dim most_unrolled) {
  return {axis::columns, tile.columns, tile.column_rest, most_unrolled};
}

// Halves of `rows`, down to a group, and then the rows that only begin one.
inline level down_groups(const kernel_key& key, dim rows, dim most_unrolled = 1) {
  return {axis::rows,          rows, remainder::halved, most_unrolled, largest_group(key),
          key.completes_groups};
}

}  // namespace tilepack::packing

// The loops around a tile, outermost first.
#pragma once

#include <algorithm>
#include <vector>

#include "src/pack/plan/tile_shapes.hpp"

namespace tilepack::packing {

// For a copy-only key (see `is_copy_only`): a nest tuned for each route but those that write zeros.
// Fields of `extent` may be `at_run_time`.
std::vector<level> copy_nest(const kernel_key& key, const tile_shape& tile, route taken,
                             const block& extent);

// Any other tiles are too much code for a nest for each size, so they always walk as for a large
// block: along the lines of the plain matrix, a few at a time.
std::vector<level> converting_nest(const kernel_key& key, const tile_shape& tile, route taken,
                                   const block& extent);

inline constexpr level each_panel{axis::panels, 1};

// Enough to hide a loop's own instructions.
inline constexpr dim tiles_per_iteration = 4;

// A strip is a few rows of a `k_by_n` matrix that are read side by side, across all panels.
// Prefetchers follow about this many streams.
inline constexpr dim most_strip_rows = 16;

// The cache lines that aliased columns are read for, before the next ones push them out. A line
// that straddles two visits is fetched twice.
inline constexpr dim visit_lines = 4;

// The same rows of the next 16 columns, which may end before the CPU's prefetchers have found them.
inline constexpr lines_ahead next_columns{word_line_columns, word_line_columns};

inline dim largest_group(const kernel_key& key) {
  return std::max(key.source().group, key.destination().group);
}

// The rows that a cache line holds of an `n_by_k` matrix.
inline dim line_rows(const kernel_key& key) { return 8 * cache_line_bytes / key.plain().bits(); }

// A row of the panel is at most half of a cache line of a `k_by_n` source.
inline bool is_narrow(const kernel_key& key, dim columns) {
  return columns > 0 && key.source().units(columns) <= cache_line_bytes / 2;
}

// Strips of 16 rows save such panels instructions, unless the source is aliased. AVX-512 has few to
// save.
inline bool takes_tall_strips(const kernel_key& key, dim columns) {
  return is_narrow(key, columns) && (!has_masks(key) || key.has(role::sums));
}

// The nests for large blocks have no row tails. They take multiples of this power of two.
inline dim blocked_rows_multiple(const kernel_key& key) {
  if (is_copy_only(key)) return key.source().lines_are_columns ? line_rows(key) : most_strip_rows;
  return std::max(tile_for(key, route::blocked).rows, largest_group(key));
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

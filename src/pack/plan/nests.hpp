// The loops around a tile, outermost first.
#pragma once

#include <algorithm>
#include <vector>

#include "src/pack/plan/tile_shapes.hpp"

namespace tilepack::packing {

// For a pass with all but its levels, by how the plain matrix lies. A copy-only key has a nest
// tuned for each route. Fields of the extent may be `at_run_time`.
std::vector<level> along_rows(const pass& nest, const tile_shape& tile);
std::vector<level> along_columns(const general_kernel& kernel, const pass& nest,
                                 const tile_shape& tile);

inline constexpr level each_band{axis::bands, 1};
inline constexpr level each_panel{axis::panels, 1};

// Enough to hide a loop's own instructions.
inline constexpr dim tiles_per_iteration = 4;

// A strip is a few rows of a `k_by_n` matrix that are read side by side, across all panels.
// Prefetchers follow about this many streams.
inline constexpr dim most_strip_rows = 16;

// A block of this many tiles gets no loop. More would only take longer to generate.
inline constexpr dim most_straight_line_tiles = 8;

inline dim largest_group(const kernel_key& key) {
  return std::max(key.source().group, key.destination().group);
}

// The rows that a cache line holds of an `n_by_k` matrix.
inline dim line_rows(const kernel_key& key) { return 8 * cache_line_bytes / key.plain().bits(); }

// A row of the panel is at most half of a cache line of a `k_by_n` source.
inline bool is_narrow(const kernel_key& key, dim columns) {
  return columns > 0 && key.source().units(columns) <= cache_line_bytes / 2;
}

// Strips of 16 rows write such panels in longer runs, and save instructions. AVX-512 has few to
// save.
inline bool takes_tall_strips(const kernel_key& key, dim columns) {
  return is_narrow(key, columns) && (!has_masks(key) || key.has(role::sums));
}

// Its tiles can turn a cache line of each column into rows of words, on the stack.
inline bool can_stage(const kernel_key& key) {
  const buffer_form& src = key.source();
  return key.kind == transform_kind::pack && src.lines_are_columns && src.gathered_rows == 0 &&
         key.destination().lies_across() && key.destination().group_bits() == 32 &&
         key.band_rows == 0;
}

// Such a key is cut at cache lines, so that it streams at any alignment. A line of nibbles is too
// many rows.
inline bool is_cut_at_lines(const kernel_key& key) {
  return can_stage(key) && key.source().bits() >= 8;
}

// The nests for large blocks have no row tails. They take multiples of this power of two.
inline dim blocked_rows_multiple(const kernel_key& key) {
  if (is_copy_only(key)) return key.source().lines_are_columns ? line_rows(key) : most_strip_rows;
  return std::max({tile_for(key, route::blocked).rows, largest_group(key),
                   is_cut_at_lines(key) ? line_rows(key) : 1});
}

inline level across_columns(const tile_shape& tile, dim most_unrolled) {
  return {axis::columns, tile.columns, tile.column_rest, most_unrolled};
}

// Halves of `rows`, down to a group, and then the rows that only begin one.
inline level down_groups(const kernel_key& key, dim rows, dim most_unrolled = 1) {
  return {axis::rows,          rows, remainder::halved, most_unrolled, largest_group(key),
          key.completes_groups};
}

// Ends the nest of a converting key.
inline std::vector<level> around_tile(std::vector<level> levels, const pass& nest,
                                      const tile_shape& tile) {
  const kernel_key& key = nest.key;
  const dim rows = std::max(tile.rows, largest_group(key));
  const bool has_tails = !is_for_large_blocks(nest.taken);
  levels.push_back(has_tails ? down_groups(key, rows) : level{axis::rows, rows, remainder::none});
  if (tile.rows < rows) levels.push_back({axis::rows, tile.rows, remainder::none});
  levels.back().holds_scales = key.has(role::scales) && key.source().lies_across() &&
                               levels.back().step <= rows_converted_together;
  const bool is_cheap =
      tile.kind == tile_kind::zeros || (tile.kind == tile_kind::copy && key.source().lies_across());
  levels.push_back(across_columns(tile, is_cheap ? tiles_per_iteration : 1));
  if (!has_tails && nest.extent.columns == at_run_time) {
    for (level& loop : levels) {
      if (loop.along == axis::columns && loop.step == tile.columns) loop.rest = remainder::none;
    }
  }
  return levels;
}

}  // namespace tilepack::packing

#include "src/pack/plan/copy_nests.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "src/core/steps.hpp"
#include "src/pack/plan/common_levels.hpp"

namespace tilepack::packing {
namespace {

// An AVX-512 tile may be as little as one load and one store, so there an iteration takes as many
// tiles as make this many loads.
constexpr dim avx512_loads_per_iteration = 32;

// A block of this many tiles gets no loop. More would only take longer to generate.
constexpr dim most_straight_line_tiles = 8;

// What a strip should give each panel, so that the memory is written in runs and not lines.
constexpr dim strip_run_bytes = 512;

// Rows a multiple of 4 KiB apart share one set of the L1 cache, and the smallest has this many
// ways.
constexpr dim most_rows_in_set = 8;

// What such rows are read for before the next ones push their lines out. A line that straddles two
// visits is fetched twice.
constexpr dim visit_bytes = 4 * cache_line_bytes;
constexpr dim visit_panels = 8;  // narrow ones, of 16 or 32 source bytes

bool has_stages(const kernel_key& key) {
  return key.has(role::sums) || key.converts != conversion::none;
}

// Column sums about double a tile's code, so half as many tiles are unrolled.
dim unrolled(const kernel_key& key, dim tiles) { return key.has(role::sums) ? tiles / 2 : tiles; }

// A halved remainder is a tile for each of its bits.
dim tiles_over(dim extent, const level& loop) {
  if (loop.rest != remainder::halved) return steps_over(extent, loop.step);
  return extent / loop.step + std::popcount(static_cast<std::uint64_t>(extent % loop.step));
}

// A row of the widest usual panel gets no loop, however narrow the tile.
level across_panel(const tile_shape& tile) {
  return across_columns(tile, std::max(tiles_per_iteration, most_usual_columns / tile.columns));
}

// Row after row of one panel, which writes the destination in order.
std::vector<level> interleave_direct(const kernel_key& key, const tile_shape& tile,
                                     const block& extent) {
  const level columns = across_panel(tile);
  if (extent.columns == at_run_time && !has_masks(key)) {
    // Branching on the halves of a row costs more than packing a short one, so a strip shares it.
    return {each_panel,
            {axis::rows, 2 * most_strip_rows, remainder::shared},
            columns,
            down_groups(key, tile.rows)};
  }
  if (extent.rows == at_run_time) return {each_panel, down_groups(key, tile.rows), columns};
  const dim tiles_in_row = tiles_over(extent.columns, columns);
  const dim tiles = has_masks(key) && !key.has(role::sums) ? avx512_loads_per_iteration / tile.rows
                                                           : tiles_per_iteration;
  const level groups = down_groups(key, tile.rows, std::max(tiles, most_straight_line_tiles));
  if (extent.rows / tile.rows * tiles_in_row <= unrolled(key, most_straight_line_tiles)) {
    return {each_panel, groups, columns};
  }
  const dim groups_per_iteration = steps_over(tiles, tiles_in_row);
  return {each_panel, {axis::rows, tile.rows * groups_per_iteration}, groups, columns};
}

// A strip of rows across all panels. Going down one panel would use a line or less of each page.
std::vector<level> interleave_in_strips(const kernel_key& key, const tile_shape& tile, route taken,
                                        const block& extent) {
  // Narrow panels need long runs unless the source is aliased, and lanes always do, because the
  // ends of each run are partial lines.
  const bool is_tall = taken == route::streamed_by_lanes ||
                       (needs_tall_strips(key, extent.columns) && taken != route::streamed_aliased);
  std::vector<level> levels{
      {axis::rows, is_tall ? most_strip_rows : most_rows_in_set, remainder::none}};
  // A tile as tall as the strip adds to the sums in memory once, and not for every group.
  const bool has_sums = key.has(role::sums);
  if (taken == route::blocked_aliased) {
    levels.push_back({axis::panels, visit_panels, remainder::shared});
    levels.push_back({axis::rows, most_rows_in_set, remainder::none});
  }
  levels.push_back(each_panel);
  if (!has_sums) {
    levels.push_back(
        {axis::rows, tile.rows, remainder::none, extent.columns == at_run_time ? 1 : 4});
  }
  levels.push_back(has_sums ? across_columns(tile, 2) : across_panel(tile));
  return levels;
}

// In the L1 cache AVX2 is bound by its loads, so a tile takes a whole vector of each column and
// swaps lanes in registers. With a stage in each tile, its tails would be too much code.
dim cached_transpose_rows(const kernel_key& key, const tile_shape& tile) {
  return has_masks(key) || has_stages(key) ? tile.rows : 2 * tile.rows;
}

// Down the columns of one destination line, so that each line is written in one go.
std::vector<level> transpose_direct(const kernel_key& key, const tile_shape& tile,
                                    const block& extent) {
  // Masked-off rows are loaded as zeros, which a sign flip would not leave alone.
  const bool masks_rows = has_masks(key) && key.converts == conversion::none;
  if (masks_rows && extent.rows != at_run_time && !key.has(role::sums)) {
    // Otherwise one instruction in eight would be the loop's.
    const bool is_short = extent.rows <= most_straight_line_tiles * tile.rows;
    const dim tiles = is_short ? most_straight_line_tiles : tiles_per_iteration;
    return {each_panel,
            {axis::columns, word_line_columns, tile.column_rest},
            {axis::rows, tiles * tile.rows},
            {axis::rows, tile.rows, remainder::peeled, tiles}};
  }
  return {each_panel,
          {axis::columns, word_line_columns, tile.column_rest},
          masks_rows ? level{axis::rows, tile.rows}
                     : down_groups(key, cached_transpose_rows(key, tile)),
          across_columns(tile, 2)};
}

// Uses up a source line of one tile's columns before the next tile's, or several if it is aliased.
std::vector<level> transpose_by_source_lines(const kernel_key& key, const tile_shape& tile,
                                             route taken) {
  const dim line_rows = copy_rows_multiple(key);
  // Beyond L1, lane inserts keep more misses in flight; but each load of a aliased line may miss.
  const dim tile_rows = taken == route::blocked ? tile.rows : cached_transpose_rows(key, tile);
  const level each_line{axis::rows, line_rows, remainder::none};
  const level each_tile{axis::rows, tile_rows, remainder::none, line_rows / tile_rows};
  const level columns{axis::columns, word_line_columns};
  if (taken == route::blocked) {
    return {each_panel, columns, each_line, across_columns(tile, 2), each_tile};
  }
  const level visits{axis::rows, line_rows * visit_bytes / cache_line_bytes, remainder::shared};
  return {each_panel, columns, visits, across_columns(tile, 1), each_line, each_tile};
}

// Streaming stores must finish a line before many more are begun. An aligned line needs 16 columns,
// each a stream for the prefetchers. Any other may lie in two rows, and so needs the whole panel.
std::vector<level> transpose_streamed(const tile_shape& tile, route taken) {
  std::vector<level> levels{each_panel};
  if (taken == route::streamed)
    levels.push_back({axis::columns, word_line_columns, remainder::none});
  levels.push_back({axis::rows, tile.rows, remainder::none});
  levels.push_back({axis::columns, tile.columns, remainder::none, tiles_per_iteration});
  return levels;
}

// On AVX-512 two lines can share their loads, in a tile that is never under a mask.
tile_shape widest_interleaving(const kernel_key& key, tile_shape tile, const block& extent) {
  const bool has_pairs = extent.columns != at_run_time && extent.columns % (2 * tile.columns) == 0;
  if (has_masks(key) && key.destination().group > 1 && has_pairs) tile.columns *= 2;
  return tile;
}

}  // namespace

dim copy_rows_multiple(const kernel_key& key) {
  const buffer_form& src = key.source();
  return src.lines_are_columns ? 8 * cache_line_bytes / src.bits() : most_strip_rows;
}

bool needs_tall_strips(const kernel_key& key, dim columns) {
  return columns > 0 && !key.source().lines_are_columns &&
         key.source().units(columns) * most_strip_rows <= strip_run_bytes;
}

bool has_aliased_route(const kernel_key& key, route taken, dim columns) {
  if (!is_copy_only(key)) return false;
  const bool is_tall = needs_tall_strips(key, columns);
  if (taken == route::streamed) return is_tall;
  // A tile with sums takes all rows of a strip, and one of AVX-512 all 16 columns.
  if (key.has(role::sums)) return false;
  return key.source().lines_are_columns ? !has_masks(key) : is_tall;
}

std::vector<level> copy_nest(const kernel_key& key, const tile_shape& tile, route taken,
                             const block& extent) {
  if (!key.source().lines_are_columns) {
    const tile_shape widest = widest_interleaving(key, tile, extent);
    return is_for_large_blocks(taken) ? interleave_in_strips(key, widest, taken, extent)
                                      : interleave_direct(key, widest, extent);
  }
  if (streams(taken)) return transpose_streamed(tile, taken);
  return is_for_large_blocks(taken) ? transpose_by_source_lines(key, tile, taken)
                                    : transpose_direct(key, tile, extent);
}

}  // namespace tilepack::packing

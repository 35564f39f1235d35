#include "src/pack/plan/nests.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "src/core/steps.hpp"

namespace tilepack::packing {
namespace {

// An AVX-512 tile may be as little as one load and one store, so there an iteration takes as many
// tiles as make this many loads.
constexpr dim avx512_loads_per_iteration = 32;

// A block of this many tiles gets no loop. More would only take longer to generate.
constexpr dim most_straight_line_tiles = 8;

// A strip visits a few panels before it goes on to the next rows, so that each panel is written in
// runs and not in single lines.
constexpr dim visit_rows = 32;
constexpr dim visit_panels = 8;

// Beside AVX2's many narrow loads, prefetches cost more than they save.
bool prefetches(const kernel_key& key) { return has_masks(key); }

// Column sums about double a tile's code, so half as many tiles are unrolled.
dim unrolled(const kernel_key& key, dim tiles) { return key.has(role::sums) ? tiles / 2 : tiles; }

// A halved remainder is a tile for each of its bits.
dim tiles_over(dim extent, const level& loop) {
  if (loop.rest != remainder::halved) return steps_over(extent, loop.step);
  return extent / loop.step + std::popcount(static_cast<std::uint64_t>(extent % loop.step));
}

// A row of the widest usual panel gets no loop, however narrow the tile.
level across_panel(const tile_shape& tile) {
  return across_columns(tile, std::max(tiles_per_iteration, most_folded_columns / tile.columns));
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
  if (extent.columns == at_run_time) return {each_panel, down_groups(key, tile.rows), columns};
  const dim tiles_in_row = tiles_over(extent.columns, columns);
  if (extent.rows == at_run_time) {
    const auto groups = static_cast<dim>(std::bit_floor(
        static_cast<std::uint64_t>(steps_over(unrolled(key, tiles_per_iteration), tiles_in_row))));
    return {
        each_panel,
        down_groups(key, groups * tile.rows),
        {axis::rows, tiles_in_row == 1 ? groups * tile.rows : tile.rows, remainder::peeled, groups},
        columns};
  }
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
  // Lanes need long runs, because the ends of each are partial lines.
  const bool is_tall = taken == route::streamed_unaligned ||
                       (taken == route::blocked && takes_tall_strips(key, extent.columns));
  const bool visits = !is_tall && !streams(taken);
  level strip{axis::rows, is_tall ? most_strip_rows : most_lines_in_set, remainder::none};
  level panel = each_panel;
  if (!is_tall && key.source().gathered_rows == 0 && prefetches(key)) {
    // In the caches, a prefetch for every narrow panel would cost more than it saves.
    level& asking = visits && is_narrow(key, extent.columns) ? strip : panel;
    asking.prefetched = {visits ? visit_rows : most_lines_in_set, most_lines_in_set};
  }
  std::vector<level> levels;
  if (visits)
    levels = {{axis::rows, visit_rows, remainder::shared},
              {axis::panels, visit_panels, remainder::shared}};
  levels.push_back(strip);
  if (streams(taken) && extent.columns == at_run_time) {
    // A wide panel is taken like many, each of a cache line of the source.
    levels.push_back(each_panel);
    panel.along = axis::columns;
    panel.step = cache_line_bytes / key.source().units(1);
    panel.rest = remainder::shared;
  }
  levels.push_back(panel);
  // A tile as tall as the strip adds to the sums in memory once, and never steps back up a panel.
  if (key.has(role::sums) || (extent.columns != at_run_time && extent.columns <= tile.columns)) {
    levels.push_back(across_columns(tile, 2));
  } else {
    const dim most_unrolled = extent.columns == at_run_time ? 1 : tiles_per_iteration;
    levels.insert(levels.end(),
                  {{axis::rows, tile.rows, remainder::none, most_unrolled}, across_panel(tile)});
  }
  return levels;
}

// In the L1 cache a tile is bound by its loads, so it takes two lanes of each column and sorts them
// in registers. With a stage in each tile, its tails would be too much code.
dim cached_transpose_rows(const kernel_key& key, const tile_shape& tile) {
  const bool has_shuffles_to_spare = !has_masks(key) || key.shuffles_are_cheap;
  return has_shuffles_to_spare && !has_stages(key) ? 2 * tile.rows : tile.rows;
}

// Down the columns of one destination line, so that each line is written in one go.
std::vector<level> transpose_direct(const kernel_key& key, const tile_shape& tile,
                                    const block& extent) {
  // Masked-off rows are loaded as zeros, which a sign flip would not leave alone.
  const bool masks_rows = has_masks(key) && key.converts == conversion::none;
  const dim rows = cached_transpose_rows(key, tile);
  const level columns{axis::columns, word_line_columns, tile.column_rest};
  if (!masks_rows) return {each_panel, columns, down_groups(key, rows), across_columns(tile, 2)};
  level down{.along = axis::rows,
             .step = rows,
             .rest = remainder::halved,
             .least_half = tile.rows,
             .ragged = true,
             .masks_ragged = true};
  if (extent.rows == at_run_time || key.has(role::sums)) return {each_panel, columns, down};
  // Otherwise one instruction in eight would be the loop's.
  const bool is_short = extent.rows <= most_straight_line_tiles * tile.rows;
  const dim unrolled_rows = (is_short ? most_straight_line_tiles : tiles_per_iteration) * tile.rows;
  down.most_unrolled = unrolled_rows / rows;
  return {each_panel, columns, {axis::rows, unrolled_rows}, down};
}

// Down 16 columns, a cache line of each at a time. They are few enough streams for the prefetchers,
// and each line of the destination is finished at once, as streaming stores need.
std::vector<level> transpose_by_source_lines(const kernel_key& key, const tile_shape& tile,
                                             route taken, const block& extent) {
  const level columns{axis::columns, word_line_columns,
                      streams(taken) ? remainder::none : remainder::peeled};
  level each_line{axis::rows, line_rows(key), remainder::none};
  if (taken == route::aliased) {
    // Each load of an aliased line may miss, so the tiles are those with the fewest.
    const dim rows = has_stages(key) ? tile.rows : 2 * tile.rows;
    return {each_panel,
            columns,
            {axis::rows, visit_lines * each_line.step, remainder::shared},
            across_columns(tile, 1),
            each_line,
            {axis::rows, rows, remainder::none, each_line.step / rows}};
  }
  if (prefetches(key)) each_line.prefetched = next_columns;
  std::vector<level> levels{each_panel};
  // Down a wide panel, stores would be a page or so apart. Across it they are a few streams.
  const bool is_wide = extent.columns == at_run_time || extent.columns > most_folded_columns;
  if (is_wide)
    levels.push_back({axis::rows, (streams(taken) ? 4 : 2) * each_line.step, remainder::shared});
  // Beyond L1, AVX2's lane inserts keep more misses in flight. AVX-512 takes half of a line at
  // once, so that it is done with an aliased one before that is pushed out.
  const dim rows = has_masks(key) ? 2 * tile.rows : tile.rows;
  const level each_tile{axis::rows, rows, remainder::none,
                        streams(taken) ? 1 : each_line.step / rows};
  levels.insert(levels.end(), {columns, each_line, each_tile, across_columns(tile, 2)});
  return levels;
}

// On AVX-512 two lines can share their loads, in a tile that is never under a mask.
tile_shape widest_interleaving(const kernel_key& key, tile_shape tile, const block& extent) {
  if (!has_masks(key) || extent.columns == at_run_time) return tile;
  if (key.destination().group > 1 && extent.columns % (2 * tile.columns) == 0) tile.columns *= 2;
  return tile;
}

}  // namespace

std::vector<level> copy_nest(const kernel_key& key, const tile_shape& tile, route taken,
                             const block& extent) {
  if (taken == route::one_column) return {each_panel, down_groups(key, tile.rows)};
  if (!key.source().lines_are_columns) {
    const tile_shape widest = widest_interleaving(key, tile, extent);
    return is_for_large_blocks(taken) ? interleave_in_strips(key, widest, taken, extent)
                                      : interleave_direct(key, widest, extent);
  }
  return is_for_large_blocks(taken) ? transpose_by_source_lines(key, tile, taken, extent)
                                    : transpose_direct(key, tile, extent);
}

}  // namespace tilepack::packing

#include "src/pack/plan/nests.hpp"

#include <bit>
#include <cstdint>
#include <numeric>

#include "src/core/steps.hpp"

namespace tilepack::packing {
namespace {

// An AVX-512 tile may be as little as one load and one store, so there an iteration takes as many
// tiles as make this many loads.
constexpr dim avx512_loads_per_iteration = 32;

// A strip visits a few panels before it goes on to the next rows, so that each panel is written in
// runs and not in single lines.
constexpr dim visit_rows = 32;
constexpr dim visit_panels = 8;

// `fetched_row_bytes` of each take a quarter of the L1 cache.
constexpr dim most_fetched_rows = 64;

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
                       (taken != route::aliased && takes_tall_strips(key, extent.columns));
  const bool visits = !is_tall && !streams(taken);
  // On AVX2 a visit reads at least two cache lines of each row, if it can.
  const bool is_narrowest =
      !has_masks(key) && extent.columns > 0 && is_narrow(key, 2 * extent.columns);
  std::vector<level> levels;
  if (visits)
    levels = {{axis::rows, visit_rows, remainder::shared},
              {axis::panels, (is_narrowest ? 2 : 1) * visit_panels, remainder::shared}};
  levels.push_back({axis::rows, is_tall ? most_strip_rows : most_lines_in_set, remainder::none});
  levels.push_back(each_panel);
  // In the caches, and beside AVX2's many narrow loads, prefetches cost more than they save.
  if (!is_tall && !visits && key.source().gathered_rows == 0 && has_masks(key))
    levels.back().prefetched_lines = most_lines_in_set;
  // A tile as tall as the strip adds to the sums in memory once, and never steps back up a panel.
  if (key.has(role::sums) || (extent.columns != at_run_time && extent.columns <= tile.columns)) {
    levels.push_back(across_columns(tile, 2));
  } else {
    // Row by row. Down a strip, a load could wait for the streaming store of the row above, whose
    // address is the same modulo 4 KiB.
    const dim most_unrolled = extent.columns == at_run_time ? 1 : tiles_per_iteration;
    levels.insert(levels.end(),
                  {{axis::rows, tile.rows, remainder::none, most_unrolled}, across_panel(tile)});
  }
  return levels;
}

// On AVX-512 two lines can share their loads, in a tile that is never under a mask. In the L1
// cache, a core with shuffles to spare gains from four.
tile_shape widest_interleaving(const pass& nest, tile_shape tile) {
  const kernel_key& key = nest.key;
  const dim columns = nest.extent.columns;
  if (!has_masks(key) || columns == at_run_time || columns % tile.columns != 0) return tile;
  const dim most_lines = key.shuffles_are_cheap && !is_for_large_blocks(nest.taken) ? 4 : 2;
  tile.columns *= std::gcd(columns / tile.columns, std::min(most_lines, key.destination().group));
  return tile;
}

// Any other tiles are too much code for a nest for each size, so they always walk in strips.
std::vector<level> convert_in_strips(const pass& nest, const tile_shape& tile) {
  const kernel_key& key = nest.key;
  const dim rows = std::max(tile.rows, largest_group(key));
  std::vector<level> levels;
  if (key.band_rows != 0) levels.push_back(each_band);
  // No prefetcher follows indices, and a tile is too long for the CPU to look many rows ahead.
  if (key.source().gathered_rows != 0 && key.source().bits() >= 8 &&
      goes_through_f32(key.converts)) {
    levels.push_back({.along = axis::rows,
                      .step = std::max(rows, most_fetched_rows),
                      .rest = remainder::shared,
                      .fetches_gathered_rows = true});
  }
  // Strips are as tall as a set of the cache allows, unless each panel would get only a few bytes.
  const bool is_tall = key.kind != transform_kind::unpack && key.source().bits() <= 8;
  levels.push_back({axis::rows, std::max(rows, is_tall ? most_strip_rows : most_lines_in_set),
                    remainder::shared});
  levels.push_back(each_panel);
  return around_tile(levels, nest, tile);
}

}  // namespace

std::vector<level> along_rows(const pass& nest, const tile_shape& tile) {
  if (!is_copy_only(nest.key)) return convert_in_strips(nest, tile);
  const tile_shape widest = widest_interleaving(nest, tile);
  return is_for_large_blocks(nest.taken)
             ? interleave_in_strips(nest.key, widest, nest.taken, nest.extent)
             : interleave_direct(nest.key, widest, nest.extent);
}

}  // namespace tilepack::packing

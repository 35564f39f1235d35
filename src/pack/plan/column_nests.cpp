#include "src/pack/plan/nests.hpp"

namespace tilepack::packing {
namespace {

// The cache lines that aliased columns are read for, before the next ones push them out. A line
// that straddles two visits is fetched twice.
constexpr dim visit_lines = 4;

// The packed rows that are written side by side, on the way across a panel.
constexpr dim crossed_groups = 32;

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

// A cache line of each column goes to the stack, from where each packed row is written in one go.
// Tiles alone would leave lines half written, or have more aliased lines open than a set holds.
std::vector<level> through_stack(const general_kernel& kernel, const pass& nest,
                                 const tile_shape& tile) {
  const kernel_key& key = nest.key;
  // From memory, more columns would be too many streams.
  const dim wide_columns = (streams(nest.taken) ? 2 : 4) * word_line_columns;
  const dim groups = most_staged_bytes / (wide_columns * group_bytes);
  const dim unrolled = has_stages(key) ? 1 : tiles_per_iteration;
  const dim rows = has_masks(key) && is_copy_only(key) ? 2 * tile.rows : tile.rows;
  return {each_panel,
          kernel.is_wide && !has_long_encoder(key)
              ? level{axis::columns, wide_columns, remainder::shared}
              : level{axis::columns, word_line_columns, remainder::none},
          {.along = axis::rows,
           .step = std::min(line_rows(key), groups * key.destination().group),
           .rest = is_cut_at_lines(key) ? remainder::none : remainder::shared,
           .prefetches_down = streams(nest.taken) && is_cut_at_lines(key),
           .stages = true},
          {axis::columns, tile.columns, remainder::none, unrolled},
          {axis::rows, rows, remainder::none, unrolled}};
}

// Down a panel whose rows alias, each store would miss. Across it they are a few streams. Wide
// groups fill several lines of each row anyway, and scaling hides the misses.
bool goes_across_first(const general_kernel& kernel, const pass& nest) {
  return kernel.rows_may_alias && is_for_large_blocks(nest.taken) && nest.taken != route::aliased &&
         nest.key.kind == transform_kind::pack && nest.key.destination().lies_across() &&
         nest.key.band_rows == 0 && !nest.key.has(role::scales);
}

// Columns are short streams, and a conversion is too long for the CPU to reach the next misses.
// A copy loses more to prefetches than it saves.
bool prefetches_next_columns(const pass& nest) {
  const kernel_key& key = nest.key;
  const bool has_few_columns = nest.extent.columns > 0 && nest.extent.columns < word_line_columns;
  return nest.taken != route::aliased && !has_few_columns && key.kind == transform_kind::pack &&
         goes_through_f32(key.converts) && key.source().gathered_rows == 0 &&
         !key.source().in_nibbles;
}

// Down 16 columns, a cache line of each at a time. They are few enough streams for the prefetchers,
// and each line of the destination is finished at once, as streaming stores need.
std::vector<level> down_columns(const general_kernel& kernel, const pass& nest,
                                const tile_shape& tile) {
  const kernel_key& key = nest.key;
  const bool copies = is_copy_only(key);
  const dim line = std::max({line_rows(key), tile.rows, largest_group(key)});
  const bool is_aliased = nest.taken == route::aliased;
  std::vector<level> levels{each_panel};
  if (goes_across_first(kernel, nest))
    levels.push_back(
        {axis::rows, std::max(line, crossed_groups * key.destination().group), remainder::shared});
  levels.push_back(
      {axis::columns, word_line_columns, copies ? remainder::peeled : remainder::shared});
  if (!copies && tile.columns == word_line_columns) levels.back() = across_columns(tile, 1);
  if (key.band_rows != 0) levels.push_back(each_band);
  if (is_aliased)
    levels.insert(levels.end(),
                  {{axis::rows, visit_lines * line, remainder::shared}, across_columns(tile, 1)});
  const bool prefetches = prefetches_next_columns(nest);
  if (copies || prefetches)
    levels.push_back({axis::rows, line, copies ? remainder::none : remainder::shared});
  if (prefetches) levels.back().prefetched_lines = word_line_columns;
  if (!copies) return around_tile(levels, nest, tile);

  // Each load of an aliased line may miss, so those tiles have the fewest. Otherwise AVX2's lane
  // inserts keep more misses in flight, and AVX-512 takes half of a line at once.
  const bool takes_two_lanes = is_aliased ? !has_stages(key) : has_masks(key);
  const dim rows = takes_two_lanes ? 2 * tile.rows : tile.rows;
  levels.insert(levels.end(),
                {{axis::rows, rows, remainder::none, streams(nest.taken) ? 1 : line / rows},
                 across_columns(tile, 2)});
  return levels;
}

}  // namespace

std::vector<level> along_columns(const general_kernel& kernel, const pass& nest,
                                 const tile_shape& tile) {
  const bool copies = is_copy_only(nest.key);
  if (copies && !is_for_large_blocks(nest.taken))
    return transpose_direct(nest.key, tile, nest.extent);
  const bool streams_through_stack =
      streams(nest.taken) && can_stage(nest.key) &&
      (kernel.is_wide || (!copies && is_cut_at_lines(nest.key) && !kernel.orders_columns()));
  return streams_through_stack || nest.taken == route::staged ? through_stack(kernel, nest, tile)
                                                              : down_columns(kernel, nest, tile);
}

}  // namespace tilepack::packing

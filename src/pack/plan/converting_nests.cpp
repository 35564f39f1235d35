#include "src/pack/plan/nests.hpp"

#include <algorithm>

namespace tilepack::packing {
namespace {

constexpr level each_band{axis::bands, 1};

// `fetched_row_bytes` of each take a quarter of the L1 cache.
constexpr dim most_fetched_rows = 64;

// Down a few columns at a time, for tiles of `rows`.
std::vector<level> along_plain_columns(const kernel_key& key, const buffer_form& plain,
                                       const tile_shape& tile, dim rows) {
  std::vector<level> levels{each_panel, {axis::columns, word_line_columns, remainder::shared}};
  if (tile.columns == word_line_columns) levels.back() = across_columns(tile, 1);
  if (key.band_rows != 0) levels.push_back(each_band);
  // A conversion is too long for the CPU to reach the next misses, and columns are short streams.
  if (key.kind == transform_kind::pack && goes_through_f32(key.converts) &&
      plain.gathered_rows == 0 && !plain.in_nibbles) {
    levels.push_back({.along = axis::rows,
                      .step = std::max(rows, 8 * cache_line_bytes / plain.bits()),
                      .rest = remainder::shared,
                      .prefetched = next_columns});
  }
  return levels;
}

// A strip of rows at a time, for tiles of `rows`.
std::vector<level> along_plain_rows(const kernel_key& key, dim rows) {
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
  return levels;
}

}  // namespace

std::vector<level> converting_nest(const kernel_key& key, const tile_shape& tile, route taken,
                                   const block& extent) {
  const buffer_form& plain = key.plain();
  const dim rows = std::max(tile.rows, largest_group(key));
  const bool has_tails = !is_for_large_blocks(taken);
  std::vector<level> levels;
  if (taken == route::within_group) {
    // There is mostly one row, and one tile to a panel.
    return {{axis::rows, tile.rows, remainder::halved}, across_columns(tile, 1), each_panel};
  }
  if (taken == route::aliased) {
    const level visit{axis::rows, std::max(rows, visit_lines * line_rows(key)), remainder::shared};
    levels = {each_panel,
              {axis::columns, word_line_columns, remainder::shared},
              visit,
              across_columns(tile, 1)};
  } else if (writes_zeros(taken) || key.kind == transform_kind::convert_packed) {
    levels = {each_panel};
  } else if (plain.lines_are_columns) {
    levels = along_plain_columns(key, plain, tile, rows);
  } else {
    levels = along_plain_rows(key, rows);
  }
  levels.push_back(has_tails ? down_groups(key, rows) : level{axis::rows, rows, remainder::none});
  if (tile.rows < rows) levels.push_back({axis::rows, tile.rows, remainder::none});
  levels.back().holds_rows = goes_through_f32(key.converts) && !writes_zeros(taken) &&
                             key.source().lies_across() &&
                             levels.back().step <= rows_converted_together;
  const bool is_cheap =
      tile.kind == tile_kind::zeros || (tile.kind == tile_kind::copy && key.source().lies_across());
  levels.push_back(across_columns(tile, is_cheap ? tiles_per_iteration : 1));
  if (!has_tails && extent.columns == at_run_time) {
    for (level& loop : levels) {
      if (loop.along == axis::columns && loop.step == tile.columns) loop.rest = remainder::none;
    }
  }
  return levels;
}

}  // namespace tilepack::packing

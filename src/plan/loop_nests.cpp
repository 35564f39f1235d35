#include "src/plan/loop_nests.hpp"

#include <bit>
#include <cstdint>

#include "src/plan/steps.hpp"

namespace tilepack::plan {
namespace {

constexpr dim lane_bytes = 16;
constexpr level each_panel{axis::panels, 1};

// Enough to hide a loop's own instructions.
constexpr dim tiles_per_iteration = 4;

// A block of this many tiles is over before its loops are predicted, so it gets none.
constexpr dim most_straight_line_tiles = 32;

// The rows of a strip are read side by side. Prefetchers follow about this many streams.
constexpr dim most_strip_rows = 16;

// What a strip should give each panel, so that the memory is written in runs and not lines.
constexpr dim strip_run_bytes = 512;

bool has_masks(const kernel_family& family) { return family.target >= isa::avx512; }

remainder tile_remainder(const kernel_family& family) {
  return has_masks(family) ? remainder::peeled : remainder::halved;
}

dim groups_in_vector(const kernel_family& family) { return has_masks(family) ? 16 : 8; }

// AVX-512 builds one vector of the destination at a time; AVX2 starts from one of each row.
dim interleaved_columns(const kernel_family& family) {
  return groups_in_vector(family) * (has_masks(family) ? 1 : family.k_group());
}

dim transposed_rows(const kernel_family& family) { return lane_bytes / family.element_bytes; }

// Column sums about double a tile's code, so half as many tiles are unrolled.
dim unrolled(const kernel_family& family, dim tiles) {
  return family.sums == summed::nothing ? tiles : tiles / 2;
}

// A halved remainder is a tile for each of its bits.
dim tiles_over(dim extent, const level& loop) {
  if (loop.rest != remainder::halved) return steps_over(extent, loop.step);
  return extent / loop.step + std::popcount(static_cast<std::uint64_t>(extent % loop.step));
}

// Row after row of one panel, which writes the destination in order.
std::vector<level> interleave_direct(const kernel_family& family, const block& extent) {
  const dim group = family.k_group();
  const level columns{axis::columns, interleaved_columns(family), tile_remainder(family),
                      tiles_per_iteration};
  if (extent.rows == at_run_time) {
    return {each_panel, {axis::rows, group, remainder::halved}, columns};
  }
  const dim tiles_in_row = tiles_over(extent.columns, columns);
  const level groups{axis::rows, group, remainder::halved, most_straight_line_tiles};
  if (extent.rows / group * tiles_in_row <= unrolled(family, most_straight_line_tiles)) {
    return {each_panel, groups, columns};
  }
  const dim groups_per_iteration = steps_over(tiles_per_iteration, tiles_in_row);
  return {each_panel, {axis::rows, group * groups_per_iteration}, groups, columns};
}

// A strip of rows across all panels. Going down one panel would use a line or less of each page.
std::vector<level> interleave_in_strips(const kernel_family& family, const block& extent) {
  const bool narrow = extent.columns != at_run_time &&
                      extent.columns * family.element_bytes * most_strip_rows <= strip_run_bytes;
  return {
      {axis::rows, narrow ? most_strip_rows : most_strip_rows / 2, remainder::none},
      each_panel,
      {axis::rows, family.k_group(), remainder::none,
       extent.columns == at_run_time ? 1 : unrolled(family, 4)},
      {axis::columns, interleaved_columns(family), tile_remainder(family), tiles_per_iteration}};
}

// Down the columns of one destination line, so that each line is written in one go, as streaming
// stores need, and the source is read as a few sequential streams.
std::vector<level> transpose_direct(const kernel_family& family, route taken) {
  const bool whole_tiles = taken == route::streamed;
  const remainder rest = whole_tiles ? remainder::none : tile_remainder(family);
  return {each_panel,
          {axis::columns, line_columns, whole_tiles ? remainder::none : remainder::peeled},
          {axis::rows, transposed_rows(family), rest},
          {axis::columns, groups_in_vector(family), rest, 2}};
}

// Uses up each source line before the next columns. With a power-of-two stride all the lines of
// a tile share one cache set, and would be gone by the next visit.
std::vector<level> transpose_by_source_lines(const kernel_family& family) {
  return {each_panel,
          {axis::columns, line_columns},
          {axis::rows, blocked_rows_multiple(family), remainder::none},
          {axis::columns, groups_in_vector(family), tile_remainder(family), 2},
          {axis::rows, transposed_rows(family), remainder::none, cache_line_bytes / lane_bytes}};
}

}  // namespace

dim blocked_rows_multiple(const kernel_family& family) {
  return family.order == source_order::k_by_n ? most_strip_rows
                                              : cache_line_bytes / family.element_bytes;
}

std::vector<level> loop_nest(const kernel_family& family, route taken, const block& extent) {
  if (taken == route::zeros) {
    return {each_panel,
            {axis::rows, family.k_group(), remainder::none},
            {axis::columns, groups_in_vector(family), tile_remainder(family), tiles_per_iteration}};
  }
  if (family.order == source_order::n_by_k) {
    return taken == route::blocked ? transpose_by_source_lines(family)
                                   : transpose_direct(family, taken);
  }
  const bool in_strips = taken == route::blocked || taken == route::streamed;
  return in_strips ? interleave_in_strips(family, extent) : interleave_direct(family, extent);
}

}  // namespace tilepack::plan

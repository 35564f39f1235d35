#include "src/plan/planner.hpp"

#include <algorithm>
#include <cstddef>

#include "src/layout/sizes.hpp"
#include "src/plan/loop_nests.hpp"
#include "src/plan/window_cutter.hpp"

namespace tilepack::plan {
namespace {

// Each column of `n_by_k` is a stream. With more, they are too slow to gain from streaming stores.
constexpr dim most_streamed_columns = 32;

// Constant offsets become 32-bit displacements, and loops run a few strides past their end.
constexpr std::size_t most_specialised_span_bytes = 1 << 25;

// Each is a copy of the tile and its tails.
constexpr int most_specialised_light_blocks = 4;
constexpr int most_specialised_heavy_blocks = 3;

bool starts_on_bytes(const buffer_walk& walk) {
  return (walk.offset | walk.line | walk.panel | walk.band) % 2 == 0;
}

buffer_walk in_bytes(const buffer_walk& nibbles) {
  return {nibbles.offset / 2, nibbles.line / 2, nibbles.panel / 2, nibbles.band / 2};
}

pass pass_for(const kernel_family& whole, route taken, const block& extent) {
  kernel_family family = is_within_group(taken) ? within_group(whole) : whole;
  if (writes_zeros(taken)) {
    std::fill(family.forms.begin() + role::sums, family.forms.end(), std::nullopt);
    family.completes_groups = false;
  }
  return {taken, family, extent, tile_for(family, taken).kind, loop_nest(family, taken, extent)};
}

// Any block of a route, with the fields that the family fixes.
block any_block(const kernel_family& family, route taken) {
  const bool has_bands = family.band_rows != 0 && !writes_zeros(taken) && !is_within_group(taken);
  block extent{has_bands ? at_run_time : 1, at_run_time, at_run_time, at_run_time, {}};
  for (std::size_t buffer = 0; buffer < role::count; ++buffer) {
    const std::optional<buffer_form>& form = family.forms.at(buffer);
    if (!form) continue;
    buffer_walk& walk = extent.walks.at(buffer);
    walk = {at_run_time, form->lines_move ? at_run_time : 0, at_run_time,
            has_bands ? at_run_time : 0};
    if (is_within_group(taken) && form->group > 1) walk.line = form->units(form->step);
  }
  return extent;
}

// The direct pass of a 4-bit source asks of every line whether it starts in mid-byte.
bool gains_from_whole_bytes(const kernel_family& family) {
  return family.source().in_nibbles && keeps_to_bytes(family);
}

bool has_blocked(const kernel_family& family) {
  return is_light(family) || gains_from_whole_bytes(family);
}

bool writes_whole_lines(const block& part, const routing& routes, std::uintptr_t dst_address) {
  const buffer_walk& dst = part.walks[role::destination];
  const auto first = static_cast<dim>(dst_address % cache_line_bytes) + dst.offset;
  return routes.line_columns != 0 && part.columns % routes.line_columns == 0 &&
         (first | dst.line | dst.panel) % cache_line_bytes == 0;
}

// Rows this far apart fall into the same one or two sets of the L1 cache.
bool crowds_one_set(dim line_bytes) {
  constexpr dim way_bytes = 4096;
  constexpr dim most_drift_bytes = 8;
  const dim padded_bytes = line_bytes + most_drift_bytes;
  return padded_bytes >= way_bytes && padded_bytes % way_bytes <= 2 * most_drift_bytes;
}

// Lanes fill lines only within a run of the destination, so short runs gain nothing. A kernel with
// sums has no room for the code.
bool streams_by_lanes(const general_kernel& kernel) {
  const dim columns = kernel.usual_columns;
  if (columns == 0 || columns % word_line_columns != 0 || kernel.family.has(role::sums))
    return false;
  return kernel.family.source().lines_are_columns ? columns <= most_streamed_columns
                                                  : !needs_tall_strips(kernel.family, columns);
}

bool writes_runs_of_lanes(const block& part, std::uintptr_t dst_address) {
  constexpr dim lane_bytes = 16;
  const buffer_walk& dst = part.walks[role::destination];
  const auto first = static_cast<dim>(dst_address % lane_bytes) + dst.offset;
  return has_dense_rows(part) && (first | dst.panel) % lane_bytes == 0;
}

bool is_small_enough(const layout::valid_desc& valid, const layout::call& all) {
  const layout::geometry& m = all.matrix;
  const auto fits = [](dim elements, dim bits) {
    return layout::bytes_of(elements, bits) <= most_specialised_span_bytes;
  };
  const auto grid_fits = [&](const layout::value_grid& grid) {
    return grid.bits == 0 || (fits(std::max(grid.k_stride, grid.n_stride), grid.bits) &&
                              fits(grid.offset(m.k - 1, m.n - 1), grid.bits));
  };
  const bool has_plain = valid.desc.kind != transform_kind::convert_packed;
  return layout::padded_bytes(m) <= most_specialised_span_bytes / (has_plain ? 1 : 8) &&
         (!has_plain ||
          fits(valid.gathers() ? m.src_ld : layout::plain_end(m, all.window), m.plain_bits)) &&
         grid_fits(all.grids.scales) && grid_fits(all.grids.zero_points);
}

}  // namespace

general_kernel general_kernel_for(const layout::valid_desc& valid, isa target) {
  const transform_desc& desc = valid.desc;
  const kernel_family family = family_of(valid, target);
  dim columns = desc.dst.panel_width;
  if (desc.n != at_run_time && (columns == automatic || desc.n < columns)) columns = desc.n;
  const bool usual = is_light(family) && columns > 0 && columns <= most_usual_columns &&
                     columns % usual_columns_multiple == 0;
  return {family, usual ? columns : 0};
}

routing routing_for(const cpu::description& cpu, const kernel_family& family) {
  // Once source and destination fill a third of the last level, little is left there for a consumer
  // to find, and streaming stores save reading the destination in.
  const dim cache_bytes = cpu.usable_last_level_bytes();
  const dim bits_moved = family.source().bits() + family.destination().bits();
  // Panel by panel, `k_by_n` comes back to each source line, which is gone once it outgrows L1.
  const bool revisits_lines = is_light(family) && !family.source().lines_are_columns;
  const dim blocked_bytes = (revisits_lines ? 2 : 8) * cpu.level1_bytes;
  return {.blocked_from = gains_from_whole_bytes(family) ? 0 : blocked_bytes * 8 / bits_moved,
          .streamed_from = cache_bytes / 3 * 8 / bits_moved,
          .rows_multiple = blocked_rows_multiple(family),
          .columns_multiple = blocked_columns_multiple(family),
          .line_columns = line_columns(family),
          .has_blocked = has_blocked(family)};
}

pack_plan plan_general(const general_kernel& kernel) {
  const kernel_family& family = kernel.family;
  pack_plan plan{family, true, {}};
  const auto add = [&](route taken, dim columns) {
    block extent = any_block(family, taken);
    if (columns != 0) extent.columns = columns;
    if (taken == route::usual_width || taken == route::streamed_by_lanes) {
      extent.walks[role::destination].line = columns * layout::group_bytes;
    }
    plan.passes.push_back(pass_for(
        is_for_large_blocks(taken) ? with_source_in_bytes(family) : family, taken, extent));
  };
  const bool pads = family.kind != transform_kind::unpack;
  const bool has_groups = family.source().group > 1 || family.destination().group > 1;
  const dim streamed_multiple = line_columns(family);
  if (kernel.usual_columns != 0) add(route::usual_width, kernel.usual_columns);
  add(route::direct, 0);
  if (has_groups) add(route::within_group, 0);
  if (pads) add(route::zeros, 0);
  if (pads && has_groups) add(route::zeros_within_group, 0);
  const auto add_with_twin = [&](route taken, route crowded) {
    add(taken, kernel.usual_columns);
    if (minds_crowding(family, taken, kernel.usual_columns)) add(crowded, kernel.usual_columns);
  };
  if (has_blocked(family)) add_with_twin(route::blocked, route::blocked_crowded);
  if (streamed_multiple != 0 && kernel.usual_columns % streamed_multiple == 0) {
    add_with_twin(route::streamed, route::streamed_crowded);
  }
  if (streams_by_lanes(kernel)) add(route::streamed_by_lanes, kernel.usual_columns);
  return plan;
}

std::optional<pack_plan> plan_specialised(const layout::valid_desc& valid, const layout::call& all,
                                          const kernel_family& family, const routing& routes) {
  // Streaming depends on the alignment of each call's destination.
  const layout::geometry& matrix = all.matrix;
  if (matrix.empty() || may_stream(routes, matrix, store_hint::by_size) ||
      !is_small_enough(valid, all)) {
    return std::nullopt;
  }
  pack_plan plan{family, false, {}};
  const bool large = is_light(family) && is_large(routes, all.window);
  int blocks_left =
      is_light(family) ? most_specialised_light_blocks : most_specialised_heavy_blocks;
  const auto add = [&](queued_block& queued) {
    if (large && queued.taken == route::direct)
      route_large_block({family, queued.extent.columns}, routes, false, 0, queued);
    buffer_walk& source = queued.extent.walks[role::source];
    const bool on_bytes = family.source().in_nibbles && starts_on_bytes(source) &&
                          queued.taken == route::direct && keeps_to_bytes(family);
    if (on_bytes) source = in_bytes(source);
    plan.passes.push_back(
        pass_for(on_bytes ? with_source_in_bytes(family) : family, queued.taken, queued.extent));
    if (!writes_zeros(queued.taken)) --blocks_left;
    return blocks_left >= 0 && plan.passes.size() <= 2 * kernel_call::most_blocks;
  };
  if (!for_each_block(valid, family, all, large ? routes.rows_multiple : 1, add))
    return std::nullopt;
  return plan;
}

void route_large_block(const general_kernel& kernel, const routing& routes, bool may_stream,
                       std::uintptr_t dst_address, queued_block& queued) {
  block& part = queued.extent;
  const bool has_width = kernel.usual_columns == 0 || part.columns == kernel.usual_columns;
  const bool has_whole_tiles = (part.rows & (routes.rows_multiple - 1)) == 0 &&
                               (part.columns & (routes.columns_multiple - 1)) == 0;
  if (!has_width || !has_whole_tiles) return;
  if (kernel.family.source().in_nibbles) {
    buffer_walk& source = part.walks[role::source];
    if (!routes.has_blocked || !starts_on_bytes(source)) return;
    source = in_bytes(source);
  }
  const auto take = [&](route taken, route crowded) {
    const bool is_crowded = minds_crowding(kernel.family, taken, kernel.usual_columns) &&
                            crowds_one_set(part.walks[role::source].line);
    queued.taken = is_crowded ? crowded : taken;
  };
  if (routes.has_blocked) take(route::blocked, route::blocked_crowded);
  if (!may_stream) return;
  if (writes_whole_lines(part, routes, dst_address)) {
    take(route::streamed, route::streamed_crowded);
  } else if (streams_by_lanes(kernel) && writes_runs_of_lanes(part, dst_address)) {
    queued.taken = route::streamed_by_lanes;
  }
}

}  // namespace tilepack::plan

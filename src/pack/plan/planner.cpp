#include "src/pack/plan/planner.hpp"

#include <algorithm>
#include <cstddef>

#include "src/pack/plan/converting_nests.hpp"
#include "src/pack/plan/copy_nests.hpp"
#include "src/pack/plan/window_cutter.hpp"
#include "src/pack/sizes.hpp"

namespace tilepack::packing {
namespace {

// Constant offsets become 32-bit displacements, and loops run a few strides past their end.
constexpr std::size_t most_specialised_span_bytes = 1 << 25;

// Each block that is not zeros puts a copy of the tile and its tails into a specialised kernel.
constexpr int most_specialised_copy_blocks = 4;
constexpr int most_specialised_converting_blocks = 3;

std::vector<level> loop_nest(const kernel_key& key, route taken, const block& extent) {
  // A fixed block without tails can afford the tiles of a large one.
  const bool has_whole_tiles = taken == route::direct && extent.rows != at_run_time &&
                               extent.rows % blocked_rows_multiple(key) == 0 &&
                               extent.columns % word_line_columns == 0;
  const tile_shape tile = tile_for(key, has_whole_tiles ? route::blocked : taken);
  return is_copy_only(key) && !writes_zeros(taken) ? copy_nest(key, tile, taken, extent)
                                                   : converting_nest(key, tile, taken);
}

pass pass_for(const kernel_key& whole, route taken, const block& extent) {
  kernel_key key = is_within_group(taken) ? within_group(whole) : whole;
  if (writes_zeros(taken)) {
    std::fill(key.forms.begin() + role::sums, key.forms.end(), std::nullopt);
    key.completes_groups = false;
  }
  return {taken, key, extent, tile_for(key, taken).kind, loop_nest(key, taken, extent)};
}

// Any block of a route, with the fields that the key fixes.
block any_block(const kernel_key& key, route taken) {
  const bool has_bands = key.band_rows != 0 && !writes_zeros(taken) && !is_within_group(taken);
  block extent{has_bands ? at_run_time : 1, at_run_time, at_run_time, at_run_time, {}};
  for (std::size_t buffer = 0; buffer < role::count; ++buffer) {
    const std::optional<buffer_form>& form = key.forms.at(buffer);
    if (!form) continue;
    buffer_walk& walk = extent.walks.at(buffer);
    walk = {at_run_time, form->lines_move ? at_run_time : 0, at_run_time,
            has_bands ? at_run_time : 0};
    if (is_within_group(taken) && form->group > 1) walk.line = form->units(form->step);
  }
  return extent;
}

// Whether every offset in every buffer can be a displacement.
bool is_small_enough(const valid_desc& valid, const call& all) {
  const geometry& m = all.matrix;
  const auto fits = [](dim elements, dim bits) {
    return bytes_of(elements, bits) <= most_specialised_span_bytes;
  };
  const auto grid_fits = [&](const value_grid& grid) {
    return grid.bits == 0 || (fits(std::max(grid.k_stride, grid.n_stride), grid.bits) &&
                              fits(grid.offset(m.k - 1, m.n - 1), grid.bits));
  };
  const bool has_plain = valid.desc.kind != transform_kind::convert_packed;
  return padded_bytes(m) <= most_specialised_span_bytes / (has_plain ? 1 : 8) &&
         (!has_plain ||
          fits(valid.gathers() ? m.src_ld : plain_end(m, all.window), m.plain_bits)) &&
         grid_fits(all.grids.scales) && grid_fits(all.grids.zero_points);
}

}  // namespace

general_kernel general_kernel_for(const valid_desc& valid, isa target) {
  const transform_desc& desc = valid.desc;
  const kernel_key key = key_of(valid, target);
  dim columns = desc.dst.panel_width;
  if (desc.n != at_run_time && (columns == automatic || desc.n < columns)) columns = desc.n;
  const bool usual = is_copy_only(key) && columns > 0 && columns <= most_usual_columns &&
                     columns % usual_columns_multiple == 0;
  return {key, usual ? columns : 0};
}

pack_plan plan_general(const general_kernel& kernel) {
  const kernel_key& key = kernel.key;
  pack_plan plan{key, true, {}};
  const auto add = [&](route taken, dim columns) {
    block extent = any_block(key, taken);
    if (columns != 0) extent.columns = columns;
    if (taken == route::usual_width || taken == route::streamed_by_lanes) {
      extent.walks[role::destination].line = columns * group_bytes;
    }
    plan.passes.push_back(
        pass_for(is_for_large_blocks(taken) ? with_source_in_bytes(key) : key, taken, extent));
  };
  const bool pads = key.kind != transform_kind::unpack;
  const bool has_groups = key.source().group > 1 || key.destination().group > 1;
  if (kernel.usual_columns != 0) add(route::usual_width, kernel.usual_columns);
  add(route::direct, 0);
  if (has_groups) add(route::within_group, 0);
  if (pads) add(route::zeros, 0);
  if (pads && has_groups) add(route::zeros_within_group, 0);
  for (const route taken : routes_for_large_blocks(kernel)) add(taken, kernel.usual_columns);
  return plan;
}

std::optional<pack_plan> plan_specialised(const valid_desc& valid, const call& all,
                                          const kernel_key& key, const routing& routes) {
  // Streaming depends on the alignment of each call's destination.
  const geometry& matrix = all.matrix;
  if (matrix.empty() || matrix.k * matrix.n >= routes.streamed_from ||
      !is_small_enough(valid, all)) {
    return std::nullopt;
  }
  pack_plan plan{key, false, {}};
  const bool large = is_copy_only(key) && is_large(routes, all.window);
  int blocks_left =
      is_copy_only(key) ? most_specialised_copy_blocks : most_specialised_converting_blocks;
  const auto add = [&](queued_block& queued) {
    if (large && queued.taken == route::direct)
      route_large_block({key, queued.extent.columns}, routes, 0, 0, queued);
    buffer_walk& source = queued.extent.walks[role::source];
    const bool on_bytes = key.source().in_nibbles && starts_on_bytes(source) &&
                          queued.taken == route::direct && keeps_to_bytes(key);
    if (on_bytes) source = in_bytes(source);
    plan.passes.push_back(
        pass_for(on_bytes ? with_source_in_bytes(key) : key, queued.taken, queued.extent));
    if (!writes_zeros(queued.taken)) --blocks_left;
    return blocks_left >= 0 && plan.passes.size() <= 2 * kernel_call::most_blocks;
  };
  if (!for_each_block(valid, key, all, large ? routes.rows_multiple : 1, add)) return std::nullopt;
  return plan;
}

}  // namespace tilepack::packing

#include "src/pack/plan/planner.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "src/pack/plan/nests.hpp"
#include "src/pack/plan/window_cutter.hpp"
#include "src/pack/sizes.hpp"

namespace tilepack::packing {
namespace {

// Constant offsets become 32-bit displacements, and loops run a few strides past their end.
constexpr std::size_t most_specialised_span_bytes = 1 << 25;

// Each block that is not zeros puts a copy of the tile and its tails into a specialised kernel.
constexpr int most_specialised_blocks = 4;

std::vector<level> levels_of(const general_kernel& kernel, const pass& nest,
                             const tile_shape& tile) {
  if (nest.taken == route::within_group) {
    // There is mostly one row, and one tile to a panel.
    return {{axis::rows, tile.rows, remainder::halved}, across_columns(tile, 1), each_panel};
  }
  if (nest.taken == route::one_column) return {each_panel, down_groups(nest.key, tile.rows)};
  if (writes_zeros(nest.taken) || nest.key.kind == transform_kind::convert_packed)
    return around_tile({each_panel}, nest, tile);
  return nest.key.plain().lines_are_columns ? along_columns(kernel, nest, tile)
                                            : along_rows(nest, tile);
}

// Rows pass through the stack to be permuted, so a nest takes a panel's rows a few at a time.
void order_columns(const general_kernel& kernel, pass& nest) {
  nest.column_interleave = kernel.key.packed().runs();
  const auto panel =
      std::ranges::find(nest.levels.rbegin(), nest.levels.rend(), axis::panels, &level::along);
  level some_rows{axis::rows, most_ordered_groups * nest.key.packed().group, remainder::shared};
  some_rows.stages = true;
  const bool is_strip = is_for_large_blocks(nest.taken) && !nest.key.plain().lines_are_columns;
  if (is_strip) {
    panel->stages = true;
  } else {
    nest.levels.insert(panel.base(), {{axis::bands, 1}, some_rows});
  }
}

pass pass_for(const general_kernel& kernel, route taken, const block& extent) {
  kernel_key key = takes_whole_tiles(taken) ? for_whole_tiles(kernel) : kernel.key;
  if (is_within_group(taken)) key = within_group(key);
  if (taken == route::one_column) key.completes_groups = false;
  if (writes_zeros(taken)) {
    std::fill(key.forms.begin() + role::sums, key.forms.end(), std::nullopt);
    key.completes_groups = false;
  }
  tile_shape tile = tile_for(key, taken);
  const bool has_any_tails =
      extent.rows == at_run_time && (taken == route::direct || taken == route::within_group);
  if (has_any_tails) tile = for_any_tails(key, tile);
  pass nest{taken, key, extent, tile.kind, {}};
  nest.levels = levels_of(kernel, nest, tile);
  if (takes_whole_tiles(taken) && kernel.orders_columns()) order_columns(kernel, nest);
  return nest;
}

// Any block of a route, with the fields that the kernel fixes.
block any_block(const general_kernel& kernel, route taken) {
  const kernel_key& key = kernel.key;
  const bool has_bands = key.band_rows != 0 && !writes_zeros(taken) && !is_within_group(taken);
  block extent{has_bands ? at_run_time : 1, at_run_time, at_run_time, at_run_time, {},
               {at_run_time, at_run_time}};
  for (std::size_t buffer = 0; buffer < role::count; ++buffer) {
    const std::optional<buffer_form>& form = key.forms.at(buffer);
    if (!form) continue;
    buffer_walk& walk = extent.walks.at(buffer);
    walk = {at_run_time, form->lines_move ? at_run_time : 0, at_run_time,
            has_bands ? at_run_time : 0};
    if (is_within_group(taken) && form->group > 1) walk.line = form->units(form->step);
  }

  if (taken == route::one_column) extent.columns = 1;
  if (!takes_whole_tiles(taken) || kernel.width == 0) return extent;
  extent.columns = kernel.width;
  if (taken == route::whole_panels) {
    extent.walks[role::destination].line = kernel.width * group_bytes;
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
  // A kernel for every N would be too many, so that counts only if it is whole vectors.
  constexpr dim vector_columns = 8;
  dim width = std::max<dim>(desc.dst.panel_width, 0);
  if (desc.dst.column_interleave > 1) {
    // A row must be whole lanes, and fit eight of AVX2's registers.
    const dim row_bits = width * key.packed().group_bits();
    const dim lanes = row_bits / 128;
    const bool can_order = key.kind != transform_kind::convert_packed && row_bits % 128 == 0 &&
                           lanes <= (lanes % 2 == 0 ? 16 : 8);
    return {key, can_order ? width : 0};
  }
  if (desc.n > 0 && (width == 0 || desc.n < width) && desc.n % vector_columns == 0 &&
      desc.n <= most_folded_columns) {
    width = desc.n;
  }
  // Converting tiles hide the cost of a column loop, but not of a mask or a narrow panel. Each bit
  // of a width below a vector is one more tile in every pass.
  const bool is_whole_tiles =
      width >= word_line_columns && width % tile_for(key, route::blocked).columns == 0;
  const bool has_few_tails =
      width % vector_columns == 0 || std::popcount(static_cast<std::uint64_t>(width)) <= 2;
  const bool folds =
      width <= most_folded_columns && has_few_tails && (is_copy_only(key) || !is_whole_tiles);
  const bool is_wide = width == 0 || width > most_folded_columns;
  constexpr dim aliasing_bits = 8 << 10;
  const dim dense_ld = width != 0 ? width : desc.n;
  const dim ld = desc.dst.ld != automatic ? desc.dst.ld : dense_ld;
  const bool may_alias =
      ld == at_run_time || ld % aliasing_bits * key.packed().group_bits() % aliasing_bits == 0;
  return {key, folds ? width : 0, is_wide, is_wide && key.source().lines_are_columns && may_alias};
}

pack_plan plan_general(const general_kernel& kernel, const routing& routes) {
  const kernel_key& key = kernel.key;
  pack_plan plan{key, true, {}};
  const auto add_if = [&](bool has_route, route taken) {
    if (has_route) plan.passes.push_back(pass_for(kernel, taken, any_block(kernel, taken)));
  };
  const bool pads = key.kind != transform_kind::unpack;
  add_if(routes.dense_columns != 0, route::whole_panels);
  add_if(true, route::direct);
  add_if(routes.has_one_column, route::one_column);
  add_if(largest_group(key) > 1, route::within_group);
  add_if(true, route::blocked);
  add_if(pads, route::zeros);
  add_if(pads && largest_group(key) > 1, route::zeros_within_group);
  add_if(routes.has_aliased, route::aliased);
  add_if(routes.has_staged, route::staged);
  add_if(routes.line_columns != 0, route::streamed);
  add_if(routes.has_unaligned, route::streamed_unaligned);
  return plan;
}

std::optional<pack_plan> plan_specialised(const valid_desc& valid, const call& all,
                                          const general_kernel& kernel, routing routes) {
  // A larger matrix is cut and routed by the alignment of each call's buffers.
  const geometry& matrix = all.matrix;
  if (matrix.empty() ||
      matrix.k * matrix.n >= std::min(routes.aligned_from, routes.streamed_from) ||
      !is_small_enough(valid, all)) {
    return std::nullopt;
  }
  // Here every block has its width folded in.
  if (!kernel.orders_columns()) routes.width = routes.dense_columns = 0;
  routes.columns_multiple = 1;
  routes.has_aliased |= is_copy_only(kernel.key) && !kernel.key.source().lines_are_columns;
  kernel_call call{};
  if (!cut_window(kernel.key, routes, all, {}, call, nullptr)) return std::nullopt;

  pack_plan plan{kernel.key, false, {}};
  int blocks_left = most_specialised_blocks;
  for (const queued_block* next = call.queue.data(); next->taken != route::end_of_queue; ++next) {
    if (!writes_zeros(next->taken) && --blocks_left < 0) return std::nullopt;
    plan.passes.push_back(pass_for(kernel, next->taken, next->extent));
  }
  return plan;
}

}  // namespace tilepack::packing

#include "src/pack/plan/routing.hpp"

#include "src/pack/plan/nests.hpp"

namespace tilepack::packing {
namespace {

// Once source and destination fill one of this many shares of the last-level cache, little is left
// there for a consumer to find, and streaming stores save reading the destination in.
constexpr dim streaming_cache_shares = 3;

// Addresses this far apart share a set of the L1 cache.
constexpr dim way_bytes = 4096;

// Below this many, a second block for the tails costs more than the larger tiles save.
constexpr dim few_elements = 1024;

// The columns that fill one cache line of the destination, or 0 if tiles write no whole ones.
dim line_columns(const kernel_key& key) {
  const buffer_form& dst = key.destination();
  const tile_shape tile = tile_for(key, route::streamed);
  const bool stores_vectors =
      dst.lies_across()
          ? tile.kind == tile_kind::copy || (dst.group_bits() == 32 && tile.columns >= 8)
          : tile.kind == tile_kind::words && dst.has_wide_groups() && tile.columns >= 8;
  if (!stores_vectors || dst.gathered_rows != 0) return 0;
  return std::max(8 * cache_line_bytes / dst.group_bits(), word_line_columns);
}

bool is_near_multiple(dim stride_bytes, dim period_bytes) {
  constexpr dim most_drift_bytes = 8;
  const dim padded_bytes = stride_bytes + most_drift_bytes;
  return padded_bytes >= period_bytes && padded_bytes % period_bytes <= 2 * most_drift_bytes;
}

// Whether the plain matrix's lines share one set of the L1 cache. Unpacking stores 16 bytes of a
// column at a time, which gains from fewer lines in two sets as well. But it then rereads the
// packed rows, so those must not share a few sets.
bool is_aliased(const kernel_key& key, const block& part) {
  const dim src_bytes = part.walks[role::source].line;
  if (key.kind != transform_kind::unpack) return is_near_multiple(src_bytes, way_bytes);
  return !is_near_multiple(src_bytes, way_bytes / 4) &&
         is_near_multiple(part.walks[role::destination].line, way_bytes / 2);
}

// Whether the blocked route reads or writes more lines side by side than such a set holds.
bool needs_aliased_route(const general_kernel& kernel, const kernel_key& key, bool has_operands) {
  const buffer_form& plain = key.plain();
  if (!plain.lines_are_columns) return is_copy_only(key) && takes_tall_strips(key, kernel.width);
  // With operands, a kernel has no room for the code.
  if (has_operands || (kernel.orders_columns() && key.kind == transform_kind::pack) ||
      tile_for(key, route::blocked).kind != tile_kind::words)
    return false;
  return kernel.width >= word_line_columns ||
         (kernel.width == 0 && !is_copy_only(key) && plain.bits() >= 8);
}

route cached_route(const kernel_key& key, const routing& routes, const block& part) {
  if (routes.has_staged && part.columns % word_line_columns == 0 &&
      part.walks[role::destination].line % (way_bytes / 2) == 0) {
    return route::staged;
  }
  return routes.has_aliased && is_aliased(key, part) ? route::aliased : route::blocked;
}

// Rows are streamed by lanes. Columns wrap, which leaves out their last rows, so they must be long.
// The cut at the source's first cache line may have taken one.
bool can_stream_unaligned(const kernel_key& key, const routing& routes, const block& part,
                          dim past_line_bytes) {
  constexpr dim lane_bytes = 16;
  const dim panel_bytes = part.walks[role::destination].panel;
  if (!has_dense_rows(part)) return false;
  if (!key.source().lines_are_columns) return (past_line_bytes | panel_bytes) % lane_bytes == 0;
  return past_line_bytes % group_bytes == 0 && panel_bytes % cache_line_bytes == 0 &&
         part.rows >= (least_aligned_lines - 1) * routes.rows_multiple;
}

}  // namespace

routing routing_for(const cpu::description& cpu, const general_kernel& kernel) {
  const kernel_key key = for_whole_tiles(kernel);
  const bool copies = is_copy_only(key);
  const bool by_columns = key.source().lines_are_columns;
  const dim bits_moved = key.source().bits() + key.destination().bits();
  routing routes;
  for (std::size_t buffer = 0; buffer < role::count; ++buffer) {
    const std::optional<buffer_form>& form = kernel.key.forms.at(buffer);
    if (form) routes.units_of_eight.at(buffer) = form->units(8);
    routes.has_operands |= form && buffer >= role::sums;
  }
  routes.width = kernel.width;
  routes.dense_columns = copies ? kernel.width : 0;

  routes.has_one_column = copies && by_columns && !kernel.orders_columns() && !has_stages(key);
  routes.has_aliased = needs_aliased_route(kernel, key, routes.has_operands);
  const bool has_room_for_code = !routes.has_operands && !has_long_encoder(key);
  routes.has_staged = kernel.rows_may_alias && can_stage(key) && (copies || has_room_for_code);
  // Once a copy has outgrown L1, the order of its misses counts for more than its instructions.
  routes.blocked_from = copies ? 2 * cpu.level1_bytes * 8 / bits_moved : 0;
  if (!copies && !kernel.orders_columns() && !kernel.key.source().in_nibbles)
    routes.blocked_from = few_elements;
  routes.streamed_from = cpu.usable_last_level_bytes() / streaming_cache_shares * 8 / bits_moved;
  if (copies || is_cut_at_lines(key))
    routes.aligned_from =
        copies && by_columns ? cpu.level2_bytes * 8 / bits_moved : routes.streamed_from;
  routes.rows_multiple = blocked_rows_multiple(key);
  if (!copies && kernel.width == 0) routes.columns_multiple = tile_for(key, route::blocked).columns;
  const dim columns = line_columns(key);
  const bool stages_source = kernel.orders_columns() && key.kind == transform_kind::unpack;
  if (columns == 0 || kernel.width % columns != 0 || stages_source) return routes;
  routes.line_columns = columns;
  // Lanes fill lines only within a long run of the destination.
  routes.has_unaligned =
      !kernel.orders_columns() && has_room_for_code &&
      (by_columns ? is_cut_at_lines(key)
                  : copies && kernel.width != 0 && !is_narrow(key, kernel.width));
  return routes;
}

void route_large_block(const kernel_key& key, const routing& routes, const geometry& matrix,
                       const transform_args& args, queued_block* queued) {
  block& part = queued->extent;
  buffer_walk& src = part.walks[role::source];
  const buffer_walk& dst = part.walks[role::destination];
  const bool has_whole_tiles = (routes.width == 0 || part.columns == routes.width) &&
                               (part.rows & (routes.rows_multiple - 1)) == 0 &&
                               (part.columns & (routes.columns_multiple - 1)) == 0;
  if (!has_whole_tiles || queued->taken == route::one_column) return;
  if (key.source().in_nibbles) {
    // Interleaved columns can be an odd number of nibbles apart.
    const dim step = key.source().step;
    if (!starts_on_bytes(src) || (step > 1 && step % 2 != 0)) return;
    src = in_bytes(src);
  }
  queued->taken = cached_route(key, routes, part);
  // AVX2 loads each aliased line four times, which streaming only repays beyond the whole cache.
  const bool streams_late =
      queued->taken == route::aliased && key.source().lines_are_columns && !has_masks(key);
  const dim streamed_from = routes.streamed_from * (streams_late ? streaming_cache_shares : 1);
  const bool streams = args.stores == store_hint::by_size ? matrix.k * matrix.n >= streamed_from
                                                          : args.stores == store_hint::streaming;
  if (!streams || routes.line_columns == 0 || part.columns % routes.line_columns != 0) return;
  const dim past_line_bytes = place_in_line(args.dst, dst.offset);
  if ((past_line_bytes | dst.line | dst.panel) % cache_line_bytes == 0) {
    queued->taken = route::streamed;
  } else if (routes.has_unaligned && can_stream_unaligned(key, routes, part, past_line_bytes)) {
    queued->taken = route::streamed_unaligned;
  }
}

}  // namespace tilepack::packing

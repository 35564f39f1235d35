#include "src/pack/plan/routing.hpp"

#include <cstdint>

#include "src/pack/plan/nests.hpp"

namespace tilepack::packing {
namespace {

// Once source and destination fill one of this many shares of the last-level cache, little is left
// there for a consumer to find, and streaming stores save reading the destination in.
constexpr dim streaming_cache_shares = 3;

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

// Whether the plain matrix's lines share one set of the L1 cache. Unpacking stores 16 bytes of
// a column at a time, which gains from fewer lines at any stride.
bool is_aliased(const kernel_key& key, const block& part) {
  constexpr dim way_bytes = 4096;
  constexpr dim most_drift_bytes = 8;
  if (key.kind == transform_kind::unpack) return true;
  const dim padded_bytes = part.walks[role::source].line + most_drift_bytes;
  return padded_bytes >= way_bytes && padded_bytes % way_bytes <= 2 * most_drift_bytes;
}

// Whether the blocked route reads or writes more lines side by side than such a set holds.
bool needs_aliased_route(const general_kernel& kernel, const kernel_key& key, bool has_operands) {
  const buffer_form& plain = key.plain();
  if (!plain.lines_are_columns) return is_copy_only(key) && takes_tall_strips(key, kernel.width);
  // With operands, a kernel has no room for the code. A wide copy goes across its panel instead.
  if (has_operands || kernel.orders_columns() ||
      tile_for(key, route::blocked).kind != tile_kind::words)
    return false;
  return kernel.width >= word_line_columns ||
         (kernel.width == 0 && !is_copy_only(key) && plain.bits() >= 8);
}

// Moves a block's start on to the first column that starts a cache line, so that the last line of
// each row ends in the next. The columns before that start, and the last rows, which have no next
// one, become two more blocks. Returns how many it made.
int wrap_columns(const kernel_key& key, const routing& routes, dim past_line_bytes,
                 queued_block* queued) {
  block& part = queued->extent;
  buffer_walk& src = part.walks[role::source];
  buffer_walk& dst = part.walks[role::destination];
  if ((dst.line | dst.panel) % cache_line_bytes != 0 || past_line_bytes % group_bytes != 0 ||
      part.rows <= routes.rows_multiple) {
    return 0;
  }
  const dim skipped = (cache_line_bytes - past_line_bytes) / group_bytes;
  block& start = (queued[1] = {route::direct, part}).extent;
  start.rows = key.destination().group;
  start.columns = skipped;

  block& end = (queued[2] = {route::direct, part}).extent;
  end.rows = routes.rows_multiple;
  part.rows -= end.rows;
  end.walks[role::source].offset += key.source().units(part.rows);
  end.walks[role::destination].offset += part.rows / key.destination().group * dst.line;

  queued->taken = route::streamed_unaligned;
  src.offset += skipped * src.line;
  dst.offset += skipped * group_bytes;
  part.wrap = {(part.columns - skipped) * src.line, group_bytes - part.columns * src.line};
  return kernel_call::most_split_off;
}

}  // namespace

routing direct_routing(const kernel_key& key) {
  routing routes;
  for (std::size_t buffer = 0; buffer < role::count; ++buffer) {
    const std::optional<buffer_form>& form = key.forms.at(buffer);
    if (!form) continue;
    routes.units_of_eight.at(buffer) = form->units(8);
    routes.has_operands |= buffer >= role::sums;
  }
  return routes;
}

routing routing_for(const cpu::description& cpu, const general_kernel& kernel) {
  const kernel_key key = for_whole_tiles(kernel);
  const bool copies = is_copy_only(key);
  const bool transposes = copies && key.source().lines_are_columns;
  const dim bits_moved = key.source().bits() + key.destination().bits();
  routing routes = direct_routing(kernel.key);
  routes.width = kernel.width;
  routes.dense_columns = copies ? kernel.width : 0;
  routes.has_one_column = transposes && !kernel.orders_columns() && !has_stages(key);
  routes.has_aliased = needs_aliased_route(kernel, key, routes.has_operands);
  // Once a copy has outgrown L1, the order of its misses counts for more than its instructions.
  routes.blocked_from = copies ? 2 * cpu.level1_bytes * 8 / bits_moved : 0;
  if (!copies && !kernel.orders_columns() && !kernel.key.source().in_nibbles)
    routes.blocked_from = few_elements;
  routes.streamed_from = cpu.usable_last_level_bytes() / streaming_cache_shares * 8 / bits_moved;
  if (copies)
    routes.aligned_from = transposes ? cpu.level2_bytes * 8 / bits_moved : routes.streamed_from;
  routes.rows_multiple = blocked_rows_multiple(key);
  if (!copies && kernel.width == 0) routes.columns_multiple = tile_for(key, route::blocked).columns;
  const dim columns = line_columns(key);
  if (columns == 0 || kernel.width % columns != 0) return routes;
  routes.line_columns = columns;
  // From `k_by_n`, lanes fill lines only within a run of the destination, so short runs gain
  // nothing. A kernel with sums has no room for the code.
  routes.has_unaligned = copies && !kernel.orders_columns() && !key.has(role::sums) &&
                         (transposes || (kernel.width != 0 && !is_narrow(key, kernel.width)));
  return routes;
}

int route_large_block(const kernel_key& key, const routing& routes, const geometry& matrix,
                      const transform_args& args, queued_block* queued) {
  block& part = queued->extent;
  buffer_walk& src = part.walks[role::source];
  const buffer_walk& dst = part.walks[role::destination];
  const bool has_whole_tiles = (routes.width == 0 || part.columns == routes.width) &&
                               (part.rows & (routes.rows_multiple - 1)) == 0 &&
                               (part.columns & (routes.columns_multiple - 1)) == 0;
  if (!has_whole_tiles || queued->taken == route::one_column) return 0;
  if (key.source().in_nibbles) {
    // Interleaved columns can be an odd number of nibbles apart.
    const dim step = key.source().step;
    if (!starts_on_bytes(src) || (step > 1 && step % 2 != 0)) return 0;
    src = in_bytes(src);
  }
  const bool aliases = routes.has_aliased && is_aliased(key, part);
  queued->taken = aliases ? route::aliased : route::blocked;

  // A streamed transpose has no aliased form. On such a source it only gains once the matrix
  // outgrows the whole cache.
  const dim streamed_from =
      routes.streamed_from *
      (aliases && key.source().lines_are_columns ? streaming_cache_shares : 1);
  const bool streams = args.stores == store_hint::by_size ? matrix.k * matrix.n >= streamed_from
                                                          : args.stores == store_hint::streaming;
  if (!streams || routes.line_columns == 0 || part.columns % routes.line_columns != 0) return 0;
  const dim past_line_bytes =
      (static_cast<dim>(reinterpret_cast<std::uintptr_t>(args.dst) % cache_line_bytes) +
       dst.offset) %
      cache_line_bytes;
  if ((past_line_bytes | dst.line | dst.panel) % cache_line_bytes == 0) {
    queued->taken = route::streamed;
  } else if (routes.has_unaligned && has_dense_rows(part)) {
    constexpr dim lane_bytes = 16;
    if (key.source().lines_are_columns) return wrap_columns(key, routes, past_line_bytes, queued);
    if ((past_line_bytes | dst.panel) % lane_bytes == 0) queued->taken = route::streamed_unaligned;
  }
  return 0;
}

}  // namespace tilepack::packing

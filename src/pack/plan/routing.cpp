#include "src/pack/plan/routing.hpp"

#include "src/pack/plan/converting_nests.hpp"
#include "src/pack/plan/copy_nests.hpp"

namespace tilepack::packing {
namespace {

// Once source and destination fill one of this many shares of the last-level cache, little is left
// there for a consumer to find, and streaming stores save reading the destination in.
constexpr dim streaming_cache_shares = 3;

// Each column of `n_by_k` is a stream. With more, they are too slow to gain from streaming stores.
constexpr dim most_streamed_columns = 32;

// The columns that fill one cache line of the destination, or 0 if tiles write no whole ones.
dim line_columns(const kernel_key& key) {
  const buffer_form& dst = key.destination();
  const tile_shape tile = tile_for(key, route::direct);
  const bool stores_vectors = tile.kind == tile_kind::copy_lines ||
                              (dst.lies_across() && dst.group_bits() == 32 && tile.columns >= 8);
  if (key.source().in_nibbles && !keeps_to_bytes(key)) return 0;
  return stores_vectors && dst.gathered_rows == 0 ? 8 * cache_line_bytes / dst.group_bits() : 0;
}

// The direct pass of a 4-bit source asks of every line whether it starts in mid-byte.
bool gains_from_whole_bytes(const kernel_key& key) {
  return key.source().in_nibbles && keeps_to_bytes(key);
}

bool has_blocked(const kernel_key& key) { return is_copy_only(key) || gains_from_whole_bytes(key); }

bool writes_whole_lines(const block& part, const routing& routes, std::uintptr_t dst_address) {
  const buffer_walk& dst = part.walks[role::destination];
  const auto first = static_cast<dim>(dst_address % cache_line_bytes) + dst.offset;
  return routes.line_columns != 0 && part.columns % routes.line_columns == 0 &&
         (first | dst.line | dst.panel) % cache_line_bytes == 0;
}

// Rows this far apart fall into the same one or two sets of the L1 cache.
bool aliases_in_one_set(dim line_bytes) {
  constexpr dim way_bytes = 4096;
  constexpr dim most_drift_bytes = 8;
  const dim padded_bytes = line_bytes + most_drift_bytes;
  return padded_bytes >= way_bytes && padded_bytes % way_bytes <= 2 * most_drift_bytes;
}

// Lanes fill lines only within a run of the destination, so short runs gain nothing. A kernel with
// sums has no room for the code.
bool streams_by_lanes(const general_kernel& kernel) {
  const dim columns = kernel.usual_columns;
  if (columns == 0 || columns % word_line_columns != 0 || kernel.key.has(role::sums)) return false;
  return kernel.key.source().lines_are_columns ? columns <= most_streamed_columns
                                               : !needs_tall_strips(kernel.key, columns);
}

bool writes_runs_of_lanes(const block& part, std::uintptr_t dst_address) {
  constexpr dim lane_bytes = 16;
  const buffer_walk& dst = part.walks[role::destination];
  const auto first = static_cast<dim>(dst_address % lane_bytes) + dst.offset;
  return has_dense_rows(part) && (first | dst.panel) % lane_bytes == 0;
}

}  // namespace

dim blocked_rows_multiple(const kernel_key& key) {
  return is_copy_only(key) ? copy_rows_multiple(key) : converting_rows_multiple(key);
}

routing routing_for(const cpu::description& cpu, const kernel_key& key) {
  const dim cache_bytes = cpu.usable_last_level_bytes();
  const dim bits_moved = key.source().bits() + key.destination().bits();
  // Panel by panel, `k_by_n` comes back to each source line, which is gone once it outgrows L1.
  const bool revisits_lines = is_copy_only(key) && !key.source().lines_are_columns;
  const dim blocked_bytes = (revisits_lines ? 2 : 8) * cpu.level1_bytes;
  return {.blocked_from = gains_from_whole_bytes(key) ? 0 : blocked_bytes * 8 / bits_moved,
          .streamed_from = cache_bytes / streaming_cache_shares * 8 / bits_moved,
          .rows_multiple = blocked_rows_multiple(key),
          .columns_multiple = is_copy_only(key) ? 1 : converting_columns_multiple(key),
          .line_columns = line_columns(key),
          .has_blocked = has_blocked(key)};
}

std::vector<route> routes_for_large_blocks(const general_kernel& kernel) {
  std::vector<route> routes;
  const auto add = [&](route taken, route aliased) {
    routes.push_back(taken);
    if (has_aliased_route(kernel.key, taken, kernel.usual_columns)) routes.push_back(aliased);
  };
  if (has_blocked(kernel.key)) add(route::blocked, route::blocked_aliased);
  const dim streamed_multiple = line_columns(kernel.key);
  if (streamed_multiple != 0 && kernel.usual_columns % streamed_multiple == 0) {
    add(route::streamed, route::streamed_aliased);
  }
  if (streams_by_lanes(kernel)) routes.push_back(route::streamed_by_lanes);
  return routes;
}

void route_large_block(const general_kernel& kernel, const routing& routes, dim size_to_stream,
                       std::uintptr_t dst_address, queued_block& queued) {
  block& part = queued.extent;
  const bool has_width = kernel.usual_columns == 0 || part.columns == kernel.usual_columns;
  const bool has_whole_tiles = (part.rows & (routes.rows_multiple - 1)) == 0 &&
                               (part.columns & (routes.columns_multiple - 1)) == 0;
  if (!has_width || !has_whole_tiles) return;
  if (kernel.key.source().in_nibbles) {
    buffer_walk& source = part.walks[role::source];
    if (!routes.has_blocked || !starts_on_bytes(source)) return;
    source = in_bytes(source);
  }
  const auto take = [&](route taken, route aliased) {
    const bool is_aliased = has_aliased_route(kernel.key, taken, kernel.usual_columns) &&
                            aliases_in_one_set(part.walks[role::source].line);
    queued.taken = is_aliased ? aliased : taken;
  };
  if (routes.has_blocked) take(route::blocked, route::blocked_aliased);
  // A streamed transpose has no aliased form. On such a source it is so slow that it only gains
  // once the matrix outgrows the whole cache.
  const bool prefers_cache =
      queued.taken == route::blocked_aliased && kernel.key.source().lines_are_columns;
  if (size_to_stream < routes.streamed_from * (prefers_cache ? streaming_cache_shares : 1)) return;
  if (writes_whole_lines(part, routes, dst_address)) {
    take(route::streamed, route::streamed_aliased);
  } else if (streams_by_lanes(kernel) && writes_runs_of_lanes(part, dst_address)) {
    queued.taken = route::streamed_by_lanes;
  }
}

}  // namespace tilepack::packing

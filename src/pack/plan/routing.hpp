// Which routes a kernel has, and which of them a block takes.
#pragma once

#include <cstdint>
#include <limits>

#include <tilepack/transform.hpp>

#include "src/core/cache_lines.hpp"
#include "src/core/geometry.hpp"
#include "src/cpu/host.hpp"
#include "src/pack/plan/block.hpp"

namespace tilepack::packing {

// Tiles visit each cache line once if they start on one. That is worth a block for the
// groups before it, if the rest has at least this many lines.
inline constexpr dim least_aligned_lines = 8;

// What cutting a window needs to know of a kernel.
struct routing {
  for_each_role<dim> units_of_eight{};  // the address units that eight elements cover
  bool has_operands = false;

  dim width = 0;          // `general_kernel::width`
  dim dense_columns = 0;  // of `route::whole_panels`; 0 if there is no such route
  bool has_one_column = false;
  bool has_aliased = false;
  bool has_staged = false;
  bool has_unaligned = false;

  dim blocked_from = std::numeric_limits<dim>::max();  // elements of the window
  dim aligned_from = blocked_from;  // of the matrix, for cutting at the cache lines of its buffers
  dim streamed_from = 0;            // likewise, since its other windows fill the caches too
  dim rows_multiple = 1;     // the routes for large blocks only take multiples of this power of two
  dim columns_multiple = 1;  // likewise
  dim line_columns = 0;      // that fill a cache line of the destination; 0 if nothing streams
};

routing routing_for(const cpu::description& cpu, const general_kernel& kernel);

inline dim place_in_line(const void* buffer, dim offset_bytes) {
  return (static_cast<dim>(reinterpret_cast<std::uintptr_t>(buffer) % cache_line_bytes) +
          offset_bytes) %
         cache_line_bytes;
}

// For a block that starts on a group. No group of a copy has more rows than bytes.
[[gnu::always_inline]] inline route route_small_block(const routing& routes, const block& part) {
  if (part.columns == routes.dense_columns && has_dense_rows(part)) return route::whole_panels;
  return part.columns == 1 && routes.has_one_column && part.rows % group_bytes == 0
             ? route::one_column
             : route::direct;
}

// Gives a better route, if it can, to a block of a large window. Those routes count a 4-bit source
// in bytes, so its walk changes too.
void route_large_block(const kernel_key& key, const routing& routes, const geometry& matrix,
                       const transform_args& args, queued_block* queued);

inline dim elements_in(const region& window) {
  return (window.k_end - window.k_begin) * (window.n_end - window.n_begin);
}

}  // namespace tilepack::packing

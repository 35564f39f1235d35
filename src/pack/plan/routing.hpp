// Which route each block of a large window takes through its kernel.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include <tilepack/transform.hpp>

#include "src/core/geometry.hpp"
#include "src/cpu/host.hpp"
#include "src/pack/plan/block.hpp"

namespace tilepack::packing {

// When blocks take the routes for large ones.
struct routing {
  dim blocked_from;      // elements of the window
  dim streamed_from;     // elements of the matrix, whose other windows fill the caches all the same
  dim rows_multiple;     // those routes only take multiples of this power of two
  dim columns_multiple;  // likewise
  dim line_columns;      // that fill a cache line of the destination; 0 if nothing streams
  bool has_blocked;
};

routing routing_for(const cpu::description& cpu, const kernel_key& key);

// `routing::rows_multiple`, which does not depend on the CPU.
dim blocked_rows_multiple(const kernel_key& key);

// All that `route_large_block` may give to a block of this kernel.
std::vector<route> routes_for_large_blocks(const general_kernel& kernel);

// Gives a better route, if it can, to a block of a large window that has `direct` or `usual_width`.
// Those routes count a 4-bit source in bytes, so its walk changes too.
void route_large_block(const general_kernel& kernel, const routing& routes, dim size_to_stream,
                       std::uintptr_t dst_address, queued_block& queued);

inline bool is_large(const routing& routes, const region& window) {
  return (window.k_end - window.k_begin) * (window.n_end - window.n_begin) >= routes.blocked_from;
}

// The size by which a matrix streams or not, in elements. A hint stands for the least or the most.
inline dim size_to_stream(const geometry& matrix, store_hint hint) {
  if (hint == store_hint::by_size) return matrix.k * matrix.n;
  return hint == store_hint::cached ? 0 : std::numeric_limits<dim>::max();
}

}  // namespace tilepack::packing

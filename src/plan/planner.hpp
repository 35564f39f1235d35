// Which kernels serve a descriptor, and which route each block takes through them.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>

#include <tilepack/transform.hpp>

#include "src/cpu/host.hpp"
#include "src/layout/call.hpp"
#include "src/plan/pack_plan.hpp"

namespace tilepack::plan {

// A kernel that takes its blocks with each call. It serves run-time shapes, windows and matrices
// too large to gain from constants. Many descriptors share each.
struct general_kernel {
  kernel_family family;
  dim usual_columns = 0;  // a panel width that is folded into its passes, or 0

  bool operator==(const general_kernel&) const = default;
};

// When blocks take the routes for large ones.
struct routing {
  dim blocked_from;   // elements of the window
  dim streamed_from;  // elements of the matrix, whose other windows fill the caches all the same
  dim rows_multiple;
  dim columns_multiple;
  dim line_columns;  // 0 if nothing streams
  bool has_blocked;
};

general_kernel general_kernel_for(const layout::valid_desc& valid, isa target);
routing routing_for(const cpu::description& cpu, const kernel_family& family);

pack_plan plan_general(const general_kernel& kernel);

// A kernel with every extent and stride folded in, if this whole matrix gains from one.
std::optional<pack_plan> plan_specialised(const layout::valid_desc& valid, const layout::call& all,
                                          const kernel_family& family, const routing& routes);

// Gives a better route, if it can, to a block of a large window that has `direct` or `usual_width`.
void route_large_block(const general_kernel& kernel, const routing& routes, dim size_to_stream,
                       std::uintptr_t dst_address, queued_block& queued);

inline bool is_large(const routing& routes, const layout::region& window) {
  return (window.k_end - window.k_begin) * (window.n_end - window.n_begin) >= routes.blocked_from;
}

// The size by which a matrix streams or not, in elements. A hint stands for the least or the most.
inline dim size_to_stream(const layout::geometry& matrix, store_hint hint) {
  if (hint == store_hint::by_size) return matrix.k * matrix.n;
  return hint == store_hint::cached ? 0 : std::numeric_limits<dim>::max();
}

}  // namespace tilepack::plan

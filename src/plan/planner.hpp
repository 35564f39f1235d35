// Which kernels serve a descriptor, and which route each block takes through them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "src/cpu/host.hpp"
#include "src/layout/validate.hpp"
#include "src/plan/pack_plan.hpp"

namespace tilepack::plan {

// A kernel that takes its blocks with each call. It serves run-time shapes, windows and matrices
// too large to gain from constants. There are so few that many descriptors share each.
struct general_kernel {
  kernel_family family;
  dim usual_columns;  // a panel width that is folded into its passes, or 0

  bool operator==(const general_kernel&) const = default;
};

// The sizes, in elements, from which a block takes the routes for large ones.
struct size_classes {
  dim blocked_from;
  dim streamed_from;
};

general_kernel general_kernel_for(const layout::valid_desc& valid, isa target);
size_classes size_classes_for(const cpu::description& cpu, dim element_bytes);

pack_plan plan_general(const general_kernel& kernel);

// A kernel with every extent and stride folded in, if this matrix gains from one.
std::optional<pack_plan> plan_specialised(const layout::geometry& matrix,
                                          const kernel_family& family, const size_classes& sizes);

// A large block may leave a second one, of the rows that its route cannot take.
using block_queue = std::array<queued_block, 2 * most_blocks + 1>;

// Routes the large block at `queued`, and returns the next free place in its queue.
queued_block* route_large_block(const general_kernel& kernel, bool may_stream,
                                std::uintptr_t dst_address, queued_block* queued);

// Fills `queue` with the work of a general kernel for a window that is not empty.
[[gnu::always_inline]] inline void queue_blocks(const general_kernel& kernel,
                                                const size_classes& sizes,
                                                const layout::geometry& matrix,
                                                const layout::region& window, const void* dst,
                                                block_queue& queue) {
  queued_block* next = queue.data();
  for_each_block(matrix, window, [&](content fill, const block& part) {
    next->extent = part;
    if (fill == content::zeros) {
      next++->taken = route::zeros;
      return;
    }
    next->taken = part.columns == kernel.usual_columns ? route::usual_width : route::direct;
    if (part.panels * part.rows * part.columns < sizes.blocked_from) {
      ++next;
      return;
    }
    // By the whole matrix: its other windows will push this one out of the caches all the same.
    const bool may_stream = matrix.k * matrix.n >= sizes.streamed_from;
    next = route_large_block(kernel, may_stream, reinterpret_cast<std::uintptr_t>(dst), next);
  });
  next->taken = route::end_of_queue;
}

}  // namespace tilepack::plan

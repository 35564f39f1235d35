// Which kernels serve a descriptor, and which pass serves a block.
#pragma once

#include <array>
#include <optional>

#include "src/layout/validate.hpp"
#include "src/plan/pack_plan.hpp"

namespace tilepack::plan {

// A kernel that takes its blocks with each call. It serves run-time shapes and windows, and
// there are so few of them that many descriptors share each.
struct general_kernel {
  kernel_family family;
  dim usual_columns;  // a panel width that gets an unrolled pass of its own, or 0

  bool operator==(const general_kernel&) const = default;
};

general_kernel general_kernel_for(const layout::valid_desc& valid, isa target);
pack_plan plan_general(const general_kernel& kernel);

// A kernel with every extent and stride folded in, if that pays for this matrix.
std::optional<pack_plan> plan_specialised(const layout::geometry& matrix, isa target);

// The passes of a general kernel, in order.
enum general_pass : dim { usual_width, any_width, zeros, end_of_queue };

using block_queue = std::array<queued_block, most_blocks + 1>;

// Fills `queue` with the work of a general kernel for a window that is not empty.
[[gnu::always_inline]] inline void queue_blocks(const general_kernel& kernel,
                                                const layout::geometry& matrix,
                                                const layout::region& window, block_queue& queue) {
  queued_block* next = queue.data();
  for_each_block(matrix, window, [&](content fill, const block& part) {
    const general_pass data_pass = part.columns == kernel.usual_columns ? usual_width : any_width;
    *next++ = {fill == content::zeros ? zeros : data_pass, part};
  });
  next->pass_index = end_of_queue;
}

}  // namespace tilepack::plan

// Asks for lines of the source ahead of the tiles. It names only bytes that the call reads.
#pragma once

#include "jit/pack/loop_driver.hpp"

namespace tilepack::jit {

// The source address from which on too few lines are left to prefetch. It is kept in the frame.
class prefetch_limit {
 public:
  // If the pass prefetches, works it out for the block at the source's position, and tells
  // `buffers`.
  prefetch_limit(function& owner, const packing::pass& nest, walked_buffers& buffers,
                 const axis_values& extent);

 private:
  std::optional<leased<frame_slot>> slot_;
};

// One cache line of each of the `lines` that follow as many.
void prefetch(function& owner, const walked_buffers& buffers, dim lines);

// The same columns, which are a multiple of 16, a few steps further down. `rows_left` follow the
// present step.
void prefetch_down(function& owner, const walked_buffers& buffers, dim step,
                   const Xbyak::Operand& rows_left, const value& columns);

}  // namespace tilepack::jit

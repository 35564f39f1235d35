// Asks for the next columns of an `n_by_k` source while these are converted. It names only bytes
// that the block reads.
#pragma once

#include "jit/pack/tile_buffer.hpp"
#include "src/pack/plan/pack_plan.hpp"

namespace tilepack::jit {

// The source address from which on too few columns are left to prefetch. It is kept in the frame.
class prefetch_limit {
 public:
  // If the pass prefetches, works it out for the block at the source's position, and tells
  // `buffers`.
  prefetch_limit(function& owner, const packing::pass& nest, walked_buffers& buffers,
                 const value& panels, const value& columns);

 private:
  std::optional<leased<frame_slot>> slot_;
};

// One cache line of each of the next 16 columns, at the present row.
void prefetch_next_columns(function& owner, const walked_buffers& buffers);

}  // namespace tilepack::jit

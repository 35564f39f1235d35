// The shape-dependent rules of K blocks, sums in the destination, and 4-bit elements.
#pragma once

#include "src/layout/geometry.hpp"
#include "src/layout/validate.hpp"

namespace tilepack::layout {

// Fills in `k_block_stride` and `data_offset` of a matrix that keeps every other rule.
void finish_measuring(const valid_desc& valid, geometry& matrix);

// Refuses a window that would write half a byte.
void check_whole_bytes(const valid_desc& valid, const geometry& matrix, const region& window);

}  // namespace tilepack::layout

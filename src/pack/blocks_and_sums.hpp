// The rules of K blocks, interleaved columns and sums in the destination that depend on a shape.
#pragma once

#include "src/core/geometry.hpp"
#include "src/pack/validate.hpp"

namespace tilepack::packing {

// Fills in `k_block_stride` and `data_offset` of a matrix whose panels keep their rules.
void place_blocks_and_sums(const valid_desc& valid, geometry& matrix);

}  // namespace tilepack::packing

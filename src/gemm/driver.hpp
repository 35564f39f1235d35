// The outer loops of a multiplication: blocks of rows, of sums and of K.
#pragma once

#include "src/gemm/prepare.hpp"

namespace tilepack::multiplying {

// Walks a valid call's range in blocks that suit the caches. The range is not empty.
void run_product(const prepared_product& prepared, const product& shape,
                 const output_bounds& bounds, const gemm_args& args);

}  // namespace tilepack::multiplying

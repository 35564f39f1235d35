// The outer loops of a multiplication: blocks of rows, of sums and of K.
#pragma once

#include "src/runtime/gemm_kernels.hpp"

namespace tilepack::runtime {

// Walks a valid call's range in blocks that suit the caches. The range is not empty.
void run_product(const prepared_product& prepared, const layout::product& shape,
                 const layout::output_bounds& bounds, const gemm_args& args);

}  // namespace tilepack::runtime

// Holds a multiplication's new kernels against the reference.
#pragma once

#include "src/runtime/gemm_kernels.hpp"

namespace tilepack::runtime {

// `options::verify`: runs every tile shape of the product's kernels, and its output stage, on
// made-up data. Throws `status::wrong_kernel` if a byte in or beside C is not what the reference
// leaves.
void check_product_kernels(const prepared_product& prepared);

}  // namespace tilepack::runtime

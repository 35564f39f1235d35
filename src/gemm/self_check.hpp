// Holds a multiplication's new kernels against the reference.
#pragma once

#include "src/gemm/prepare.hpp"

namespace tilepack::multiplying {

// `options::verify`: runs every tile shape of every route, and the whole kernel, on made-up data.
// Throws `status::wrong_kernel` if a byte in or beside C is not what the reference leaves.
void check_product_kernels(const prepared_product& prepared);

}  // namespace tilepack::multiplying

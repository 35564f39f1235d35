// One row of A times a plain B. B is read once, so a packed copy would never be repaid.
#pragma once

#include <cstddef>

#include "src/gemm/prepare.hpp"

namespace tilepack::multiplying {

// Adds the products with columns [begin, end) to the 32-bit `sums`, which start at `begin`.
void add_row_products(const prepared_product& prepared, const geometry& matrix,
                      const gemm_term& row_and_b, dim begin, dim end, std::byte* sums,
                      std::byte* scratch);

}  // namespace tilepack::multiplying

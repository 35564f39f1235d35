// Takes a tile's accumulators to C, or to the partials if more of K is to come.
#pragma once

#include "jit/gemm/n_block.hpp"

namespace tilepack::jit {

// Only the first `rows` of the tile exist. It takes up to four vector registers.
void finish_tile(product_function& f, const n_block& columns, const accumulators& sums,
                 const value& rows);

// For a plan that `starts_from_c`.
void load_c(product_function& f, const n_block& columns, const accumulators& sums);

}  // namespace tilepack::jit

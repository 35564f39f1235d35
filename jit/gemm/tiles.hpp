// The three ways in which a tile of C is multiplied, over all terms and all of K.
#pragma once

#include "jit/gemm/k_loop.hpp"

namespace tilepack::jit {

// Vectors of B's columns, times broadcasts of A.
void outer_products(product_function& f, const n_block& columns, const accumulators& sums,
                    walking_prefetcher& prefetcher);

// Vectors along K, of a few rows of A and columns of B, which are summed across at the end.
void inner_products(product_function& f, const n_block& columns, const accumulators& sums,
                    walking_prefetcher& prefetcher);

// Up to 2 x 2 AMX tiles, with their epilogue. The thread must have `borrowed_tiles`.
void amx_products(product_function& f, const n_block& columns, const value& rows,
                  walking_prefetcher& prefetcher);

}  // namespace tilepack::jit

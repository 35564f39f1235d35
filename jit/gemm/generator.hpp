// The kernels of a multiplication, as position-independent machine code.
#pragma once

#include <cstdint>
#include <vector>

#include "src/gemm/kernel_args.hpp"

namespace tilepack::jit {

// Like a packing kernel, each takes its argument block third.
using gemm_kernel = void (*)(const void*, void*, const void* call) noexcept;

// Takes a `multiplying::tile_call`. Without masks, every strip has all its columns.
std::vector<std::uint8_t> generate_vector_microkernel(const multiplying::microkernel_family& family,
                                                      int rows, int strips);

// Takes a `multiplying::tile_call`, and the rows, columns and depth from the tile configuration.
std::vector<std::uint8_t> generate_amx_microkernel(const multiplying::microkernel_family& family,
                                                   int row_halves, int strips);

// Takes a `multiplying::tile_call` whose steps are cache lines of one row of A and of
// `lines_at_once` columns of a transposed B, and stores that many sums.
std::vector<std::uint8_t> generate_column_dots(const multiplying::microkernel_family& family);

// Takes a `multiplying::row_adds_call`.
std::vector<std::uint8_t> generate_row_adds(const multiplying::microkernel_family& family,
                                            int rows);

// Takes a `multiplying::output_call`.
std::vector<std::uint8_t> generate_output_stage(const multiplying::valid_product& valid);

}  // namespace tilepack::jit

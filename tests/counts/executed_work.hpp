// Runs one block or one product in the simulator, and says what its kernels executed.
#pragma once

#include <tilepack/tilepack.hpp>

#include "tests/simulator/observe.hpp"

namespace tilepack::test {

// A dense source, packed without a change of type.
struct counted_block {
  data_type type;
  source_order order;
  dim k;
  dim n;
  dim panel_width;

  // The cache lines that its elements would fill.
  double lines() const { return static_cast<double>(k * n * element_bits(type)) / (8 * 64); }
};

// The product is M x N x K, on one panel of B.
inline constexpr dim counted_m = 96;
inline constexpr dim counted_n = 64;
inline constexpr dim counted_k = 512;

// Both plan for a server's caches, and throw if a kernel faults.
simulator::observation work_of_packing(const counted_block& block, isa level);
simulator::observation work_of_multiplying(data_type b_type, isa level);

// M rows of a bf16 A by `counted_quantized_n` columns of weights in groups of 32.
inline constexpr dim counted_quantized_n = 256;
simulator::observation work_of_quantized(dim m, data_type b_type, bool quantize_a, isa level);

}  // namespace tilepack::test

// The kernels of a multiplication, as position-independent machine code.
#pragma once

#include <cstdint>
#include <vector>

#include "src/gemm/kernel_plan.hpp"

namespace tilepack::jit {

// Takes a `multiplying::kernel_args`.
std::vector<std::uint8_t> generate(const multiplying::kernel_plan& plan);

// Takes a `multiplying::a_copy_args`, and needs only AVX2.
std::vector<std::uint8_t> generate(const multiplying::a_copy_plan& plan);

}  // namespace tilepack::jit

// A plan in, position-independent machine code out.
#pragma once

#include <cstdint>
#include <vector>

#include "src/plan/pack_plan.hpp"

namespace tilepack::jit {

// `call` is a `plan::kernel_call`. A kernel with neither operands nor blocks ignores it.
using pack_kernel = void (*)(const void* src, void* dst, const void* call) noexcept;

std::vector<std::uint8_t> generate(const plan::pack_plan& plan);

}  // namespace tilepack::jit

// A plan in, position-independent machine code out.
#pragma once

#include <cstdint>
#include <vector>

#include "src/plan/pack_plan.hpp"

namespace tilepack::jit {

// `blocks` is a `plan::queued_block` array if the plan takes blocks, and is ignored if not.
using pack_kernel = void (*)(const void* src, void* dst, const void* blocks) noexcept;

// What a plan with column sums gives instead. It always adds to `sums`.
using summing_pack_kernel = void (*)(const void* src, void* dst, const void* blocks,
                                     void* sums) noexcept;

std::vector<std::uint8_t> generate(const plan::pack_plan& plan);

}  // namespace tilepack::jit

// A plan in, position-independent machine code out.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <tilepack/kernel_info.hpp>

#include "src/pack/plan/pack_plan.hpp"

namespace tilepack::jit {

// `call` is a `packing::kernel_call`. A kernel with neither operands nor blocks ignores it.
using pack_kernel = void (*)(const void* src, void* dst, const void* call) noexcept;

// Notes the loads and stores of each tile in `tiles`, if that is given.
std::vector<std::uint8_t> generate(const packing::pack_plan& plan,
                                   std::vector<tile_moves>* tiles = nullptr);

// Gives nothing if the code would be longer, by however much.
std::optional<std::vector<std::uint8_t>> generate_within(const packing::pack_plan& plan,
                                                         std::size_t most_bytes);

}  // namespace tilepack::jit

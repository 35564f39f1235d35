// The kernel that finds the scales of groups of floats, and packs their elements.
#pragma once

#include <cstdint>
#include <vector>

#include "src/pack/quantize_call.hpp"

namespace tilepack::jit {

// A `pack_kernel` whose third argument is a `packing::quantize_call`, which it also writes to.
// It needs the default floating-point modes.
std::vector<std::uint8_t> generate(const packing::quantizer_key& key);

}  // namespace tilepack::jit

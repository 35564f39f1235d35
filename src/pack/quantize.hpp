// Packs floats into a layout with scales, with a kernel that finds them.
#pragma once

#include <string>

#include "jit/pack/generator.hpp"
#include "src/pack/call.hpp"
#include "src/pack/quantize_call.hpp"

namespace tilepack::packing {

// For a descriptor that `finds_scales`.
quantizer_key quantizer_key_of(const valid_desc& valid, isa target);
std::string to_string(const quantizer_key& key);

// Writes a window that is not empty, and the padding of its elements. The caller holds a
// `reference::ieee_arithmetic`.
void quantize_window(const valid_desc& valid, const quantizer_key& key, jit::pack_kernel kernel,
                     const call& asked, const transform_args& args);

}  // namespace tilepack::packing

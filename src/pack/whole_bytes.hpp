// No call writes half a byte. These refuse the 4-bit layouts and windows that would need it.
#pragma once

#include "src/core/geometry.hpp"
#include "src/pack/validate.hpp"

namespace tilepack::packing {

void check_whole_bytes(const valid_desc& valid, const geometry& matrix);
void check_whole_bytes(const valid_desc& valid, const geometry& matrix, const region& window);

}  // namespace tilepack::packing

// No call writes half a byte. These refuse the 4-bit layouts and windows that would need it.
#pragma once

#include "src/layout/geometry.hpp"
#include "src/layout/validate.hpp"

namespace tilepack::layout {

void check_whole_bytes(const valid_desc& valid, const geometry& matrix);
void check_whole_bytes(const valid_desc& valid, const geometry& matrix, const region& window);

}  // namespace tilepack::layout

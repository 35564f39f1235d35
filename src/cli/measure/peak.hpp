// How fast this CPU multiplies when nothing has to be loaded.
#pragma once

#include <string>
#include <tilepack/options.hpp>

#include "src/cli/measure/product.hpp"

namespace tilepack::bench {

// Enters the product's operations on registers alone, by the instructions that multiply its types
// exactly at `level`, which must be its kernel's `selected_isa()`. The reference has none.
void enter_peak(race& row, const std::string& name, const product& shape, isa level);

}  // namespace tilepack::bench

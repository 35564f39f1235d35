// How fast this CPU multiplies when nothing has to be loaded.
#pragma once

#include <tilepack/descriptor.hpp>
#include <tilepack/options.hpp>

#include "src/cli/measure/race.hpp"

namespace tilepack::bench {

// Enters `peak`: the row's operations on registers alone, by the instructions that multiply `type`
// exactly at `level`, which must be a multiplication's `selected_isa()`. The reference has none.
void enter_peak(race& row, data_type type, isa level);

}  // namespace tilepack::bench

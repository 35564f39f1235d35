// The rule for a matrix that grows a window at a time.
#pragma once

#include "src/core/geometry.hpp"
#include "src/pack/validate.hpp"

namespace tilepack::packing {

// Refuses a window past 0 on a run-time axis whose extent moves the elements. With
// `plain_is_window` the earlier elements came with earlier calls, and stay where those put them.
void check_append(const valid_desc& valid, const run_time_shape& shape, const geometry& matrix);

}  // namespace tilepack::packing

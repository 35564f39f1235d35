// The rule for a matrix that grows a window at a time.
#pragma once

#include "src/core/geometry.hpp"
#include "src/pack/validate.hpp"

namespace tilepack::packing {

// False if `check_append` has nothing to say of a layout of plain panels. `shape` is the agreed
// one.
inline bool may_move_elements(const transform_desc& desc, const run_time_shape& shape,
                              const region& window) {
  return (desc.k == at_run_time && window.k_begin > 0 && shape.panel_stride == automatic) ||
         (desc.n == at_run_time && window.n_begin > 0 &&
          (desc.dst.panel_width == automatic || desc.dst.tail == column_tail::narrowed));
}

// Refuses a window past 0 on a run-time axis whose extent moves the elements. With
// `plain_is_window` the earlier elements came with earlier calls, and stay where those put them.
void check_append(const valid_desc& valid, const run_time_shape& shape, const geometry& matrix);

}  // namespace tilepack::packing

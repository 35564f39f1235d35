// Writes the records of a layout with scales where nothing has to be found. They are a few bytes
// for each group, so the reference and the generated kernels share this scalar code.
#pragma once

#include "src/pack/call.hpp"

namespace tilepack::packing {

// Those of the groups that start in `part`, from the scales and zero points that the call brings. A
// zero point outside the range of the source's elements makes its group's scale NaN. Needs
// `reference::ieee_arithmetic`.
void copy_records(const valid_desc& valid, const call& asked, const transform_args& args,
                  const region& part);

// Refuses such a zero point.
void check_zero_points_in_range(const valid_desc& valid, const call& asked,
                                const transform_args& args);

// For the `zero_filled` columns, if the window owns them.
void pad_records(const call& asked, void* packed);

}  // namespace tilepack::packing

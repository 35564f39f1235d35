// How a transform whose layout has scales runs on generated code. Unless it finds them, its
// elements go through a general kernel, for which the records are an array like any other.
#pragma once

#include "src/pack/call.hpp"
#include "src/pack/prepared_transform.hpp"

namespace tilepack::packing {

// What that general kernel is made for. It is no descriptor that a caller could give.
valid_desc elements_of(const valid_desc& valid);

// `valid` is `prepared.valid`, or differs from it only in extents and strides. The window is not
// empty.
void run_scaled(const prepared_transform& prepared, const valid_desc& valid, const call& asked,
                const transform_args& args);

}  // namespace tilepack::packing

// Shuffles that stay inside 128-bit lanes, and so are the same on every back end.
#pragma once

#include "jit/emit/vector_backend.hpp"

namespace tilepack::jit {

// Each lane of the 1, 2 or 4 `rows` holds elements of `element_bytes`. Returns the first `wanted`
// vectors of the sequence that takes one element from each row in turn. With four rows of 32-bit
// elements that is a 4 x 4 transpose.
vector_list interleave_in_lanes(function& owner, vector_list rows, int element_bytes,
                                int vector_bytes, int wanted);

}  // namespace tilepack::jit

// The rules for the output stage, and for the operands that a call gives it.
#pragma once

#include "src/gemm/epilogue_steps.hpp"

namespace tilepack::multiplying {

epilogue_steps checked_steps(data_type a_type, data_type c_type, bool accumulate,
                             const output_stage& stage);

// The clamp in C's own terms: for an integer C, whole numbers within its type.
struct output_bounds {
  double least;
  double most;
};
output_bounds bounds_of(const epilogue_steps& steps, const output_operands& operands);

// Refuses an operand that is out of range, or for a step that the stage lacks. A missing array is
// for the rules of buffers to find.
void check_operands(const epilogue_steps& steps, const output_operands& given);

// For the call that takes only the matrices.
void check_no_scalar_operands(const epilogue_steps& steps);

}  // namespace tilepack::multiplying

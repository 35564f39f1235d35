// One call of a transform, with its shape and window checked.
#pragma once

#include <tilepack/transform.hpp>

#include "src/pack/measure.hpp"
#include "src/pack/operands.hpp"

namespace tilepack::packing {

struct call {
  geometry matrix;
  region window;
  operand_grids grids;
};

call measure_args(const valid_desc& valid, const transform_args& args);

// The whole of a matrix. Refuses a descriptor with a field that is `at_run_time`.
inline call whole_call(const valid_desc& valid) {
  const geometry matrix = fixed_geometry(valid);
  return {matrix, whole(matrix), measure_operands(valid, matrix)};
}

}  // namespace tilepack::packing

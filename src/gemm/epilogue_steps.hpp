// What happens to the accumulators on their way to C.
#pragma once

#include <tilepack/gemm_descriptor.hpp>

#include "src/core/data_types.hpp"

namespace tilepack::multiplying {

// An `output_stage` with its types named. `data_type::implied` stands for none.
struct epilogue_steps {
  data_type accumulator_type;  // s32 or f32
  data_type c_type;
  bool accumulate = false;
  bool a_zero_point = false;
  bool row_zero_points = false;
  granularity b_zero_points = granularity::none;
  data_type bias_type = data_type::implied;
  granularity fixed_point = granularity::none;
  granularity scales = granularity::none;
  bool row_scales = false;
  activation_function activation = activation_function::none;
  second_matrix second = second_matrix::none;
  data_type second_type = data_type::implied;
  bool clamp = false;

  bool operator==(const epilogue_steps&) const = default;

  bool has_integer_accumulators() const { return accumulator_type == data_type::s32; }
  bool c_is_float() const { return row_of(c_type).is_wide_float(); }
  bool needs_column_sums() const { return a_zero_point || row_zero_points; }
  bool has_bias() const { return bias_type != data_type::implied; }
  bool has_float_bias() const { return has_bias() && bias_type != data_type::s32; }

  bool has_float_steps() const {
    return scales != granularity::none || row_scales || has_float_bias() ||
           activation != activation_function::none || second != second_matrix::none;
  }
  bool goes_through_f32() const {
    return !has_integer_accumulators() || c_is_float() || has_float_steps();
  }

  // C holds the accumulators as they are.
  bool is_bare() const {
    return *this == epilogue_steps{accumulator_type, accumulator_type, accumulate};
  }
  bool takes_operands() const {
    return *this != epilogue_steps{.accumulator_type = accumulator_type,
                                   .c_type = c_type,
                                   .accumulate = accumulate,
                                   .activation = activation};
  }
};

inline dim element_bytes(data_type type) { return row_of(type).bits / 8; }

}  // namespace tilepack::multiplying

// For tests that have every operand at hand: a call refuses those that its descriptor lacks.
#pragma once

#include <tilepack/tilepack.hpp>

namespace tilepack::test {

inline transform_args only_named(const transform_desc& desc, transform_args args) {
  if (!desc.column_sums || desc.dst.sums_at != sums_place::own_array) args.column_sums = nullptr;
  if (!desc.scales) args.scales = nullptr;
  if (!desc.zero_points) args.zero_points = nullptr;
  if (desc.gather == index_type::none) args.indices = nullptr;
  return args;
}

inline output_operands only_named(const gemm_desc& desc, output_operands operands) {
  const output_stage& stage = desc.output;
  const output_operands unset;
  const auto keep = [&](bool is_named, auto... members) {
    if (!is_named) ((operands.*members = unset.*members), ...);
  };
  using all = output_operands;
  keep(stage.a_zero_point, &all::a_zero_point);
  keep(stage.a_zero_point || stage.row_zero_points, &all::column_sums);
  keep(stage.row_zero_points, &all::row_zero_points);
  keep(stage.row_scales, &all::row_scales);
  keep(stage.second != second_matrix::none, &all::second, &all::second_ld);
  keep(stage.b_zero_points != granularity::none, &all::b_zero_points);
  keep(stage.bias != bias_type::none, &all::bias);
  keep(stage.fixed_point != granularity::none, &all::multipliers, &all::shifts);
  keep(stage.scales != granularity::none, &all::scales);
  keep(element_bits(desc.c_type) == 8, &all::c_zero_point);
  keep(stage.clamp, &all::clamp_min, &all::clamp_max);
  return operands;
}

}  // namespace tilepack::test

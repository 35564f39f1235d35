#include "src/gemm/output_rules.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <string>

#include "src/core/names.hpp"

namespace tilepack::multiplying {
namespace {

template <class Enum>
struct typed_row {
  Enum value;
  std::string_view name;
  data_type type;
};

constexpr auto granularities = std::to_array<name_row<granularity>>({
    {granularity::none, "none"},
    {granularity::per_tensor, "per_tensor"},
    {granularity::per_column, "per_column"},
});
constexpr auto bias_types = std::to_array<typed_row<bias_type>>({
    {bias_type::none, "none", data_type::implied},
    {bias_type::s32, "s32", data_type::s32},
    {bias_type::f32, "f32", data_type::f32},
    {bias_type::bf16, "bf16", data_type::bf16},
    {bias_type::f16, "f16", data_type::f16},
});
constexpr auto activation_functions = std::to_array<name_row<activation_function>>({
    {activation_function::none, "none"},
    {activation_function::relu, "relu"},
    {activation_function::silu, "silu"},
    {activation_function::gelu_erf, "gelu_erf"},
    {activation_function::gelu_tanh, "gelu_tanh"},
});
constexpr auto second_matrices = std::to_array<name_row<second_matrix>>({
    {second_matrix::none, "none"},
    {second_matrix::multiply, "multiply"},
    {second_matrix::add, "add"},
});
constexpr auto second_types = std::to_array<typed_row<second_elements>>({
    {second_elements::as_c, "as_c", data_type::implied},
    {second_elements::f32, "f32", data_type::f32},
    {second_elements::bf16, "bf16", data_type::bf16},
    {second_elements::f16, "f16", data_type::f16},
});

data_type checked_second_type(const output_stage& stage, data_type c_type) {
  const auto& given = checked_row(second_types, stage.second_type, "output.second_type");
  if (stage.second == second_matrix::none && given.type != data_type::implied) {
    refuse(status::invalid_argument, "output.second_type is ", given.name,
           ", but output.second is none; say what the matrix does, or leave its type as_c");
  }
  if (stage.second == second_matrix::none) return data_type::implied;
  if (given.type == data_type::implied && !row_of(c_type).is_wide_float()) {
    refuse(status::invalid_argument, "output.second_type is as_c, but c_type is ",
           row_of(c_type).name, " and a second matrix holds floats; use f32, bf16 or f16");
  }
  return type_or(given.type, c_type);
}

void check_integer_steps(const epilogue_steps& steps, data_type a_type) {
  const auto needs_integers = [&](bool used, const char* field) {
    if (!used || steps.has_integer_accumulators()) return;
    refuse(status::invalid_argument, field, ", but a_type is ", row_of(a_type).name,
           "; that needs 8-bit inputs");
  };
  needs_integers(steps.a_zero_point, "output.a_zero_point is set");
  needs_integers(steps.row_zero_points, "output.row_zero_points is set");
  needs_integers(steps.b_zero_points != granularity::none, "output.b_zero_points is set");
  needs_integers(steps.fixed_point != granularity::none, "output.fixed_point is set");
  needs_integers(steps.bias_type == data_type::s32, "output.bias is s32");
  needs_integers(steps.c_type == data_type::s32, "c_type is s32");
  if (steps.a_zero_point && steps.row_zero_points) {
    refuse(status::invalid_argument,
           "output.a_zero_point and output.row_zero_points are both set, ",
           "but a row has one zero point; choose one");
  }
  if (steps.fixed_point != granularity::none && steps.goes_through_f32()) {
    refuse(status::invalid_argument, "output.fixed_point is set, but it stays in integers; use no ",
           "scales, float bias, activation or second matrix, and a c_type of s32, s8 or u8");
  }
  if (steps.c_type == data_type::s32 && steps.goes_through_f32()) {
    refuse(status::invalid_argument,
           "c_type is s32, but scales, a float bias, an activation and a ",
           "second matrix work on floats; use f32, bf16, f16, s8 or u8");
  }
}

// Without arithmetic, which would need the floating-point modes set.
bool differ(double a, double b) {
  return std::bit_cast<std::uint64_t>(a) != std::bit_cast<std::uint64_t>(b);
}

void check_bounds(const epilogue_steps& steps, const output_operands& given) {
  const output_bounds bounds = bounds_of(steps, given);
  const bool are_in_order = given.clamp_min <= given.clamp_max;
  if (are_in_order && bounds.least <= bounds.most) return;
  refuse(status::invalid_argument, "output.clamp_min is ", std::to_string(given.clamp_min).c_str(),
         " and output.clamp_max is ", std::to_string(given.clamp_max).c_str(),
         are_in_order ? ", but an integer C needs a whole number between them"
                      : ", but they must be numbers in order");
}

}  // namespace

epilogue_steps checked_steps(data_type a_type, data_type c_type, bool accumulate,
                             const output_stage& stage) {
  const data_type_row& c = checked_row(data_types, c_type, "c_type");
  const epilogue_steps steps{
      is_byte_integer(a_type) ? data_type::s32 : data_type::f32,
      c_type,
      accumulate,
      stage.a_zero_point,
      stage.row_zero_points,
      checked_row(granularities, stage.b_zero_points, "output.b_zero_points").value,
      checked_row(bias_types, stage.bias, "output.bias").type,
      checked_row(granularities, stage.fixed_point, "output.fixed_point").value,
      checked_row(granularities, stage.scales, "output.scales").value,
      stage.row_scales,
      checked_row(activation_functions, stage.activation, "output.activation").value,
      checked_row(second_matrices, stage.second, "output.second").value,
      checked_second_type(stage, c_type),
      stage.clamp};
  check_integer_steps(steps, a_type);
  if (!c.is_wide_float() && c_type != data_type::s32 && !is_byte_integer(c_type)) {
    refuse(status::unsupported, "c_type is ", c.name,
           ", but must be f32, bf16, f16, s32, s8 or u8");
  }
  if (accumulate && is_byte_integer(c_type)) {
    refuse(status::unsupported, "accumulate is set, but c_type is ", c.name,
           "; accumulate in s32, f32, bf16 or f16");
  }
  return steps;
}

output_bounds bounds_of(const epilogue_steps& steps, const output_operands& operands) {
  if (steps.c_is_float()) return {operands.clamp_min, operands.clamp_max};
  const data_type_row& type = row_of(steps.c_type);
  const auto within_type = [&](double bound) {
    return std::clamp(bound, static_cast<double>(type.least()), static_cast<double>(type.most()));
  };
  return {std::ceil(within_type(operands.clamp_min)), std::floor(within_type(operands.clamp_max))};
}

void check_operands(const epilogue_steps& steps, const output_operands& given) {
  const auto check = [](bool is_set, const char* name, bool is_named, const char* lack) {
    if (!is_set || is_named) return;
    refuse(status::invalid_argument, "args.output.", name, " is set, but the descriptor's ", lack,
           "; change the descriptor, or leave the operand at its default");
  };
  constexpr output_operands unset;
  const bool has_fixed_point = steps.fixed_point != granularity::none;
  const bool has_second = steps.second != second_matrix::none;
  check(given.a_zero_point != 0, "a_zero_point", steps.a_zero_point,
        "output.a_zero_point is false");
  check(given.column_sums != nullptr, "column_sums", steps.needs_column_sums(),
        "output.a_zero_point is false");
  check(given.b_zero_points != nullptr, "b_zero_points", steps.b_zero_points != granularity::none,
        "output.b_zero_points is none");
  check(given.bias != nullptr, "bias", steps.has_bias(), "output.bias is none");
  check(given.multipliers != nullptr, "multipliers", has_fixed_point, "output.fixed_point is none");
  check(given.shifts != nullptr, "shifts", has_fixed_point, "output.fixed_point is none");
  check(given.scales != nullptr, "scales", steps.scales != granularity::none,
        "output.scales is none");
  check(given.c_zero_point != 0, "c_zero_point", is_byte_integer(steps.c_type),
        "c_type is neither s8 nor u8");
  check(differ(given.clamp_min, unset.clamp_min), "clamp_min", steps.clamp,
        "output.clamp is false");
  check(differ(given.clamp_max, unset.clamp_max), "clamp_max", steps.clamp,
        "output.clamp is false");
  check(given.row_scales != nullptr, "row_scales", steps.row_scales, "output.row_scales is false");
  check(given.row_zero_points != nullptr, "row_zero_points", steps.row_zero_points,
        "output.row_zero_points is false");
  check(given.second != nullptr, "second", has_second, "output.second is none");
  check(given.second_ld != automatic, "second_ld", has_second, "output.second is none");

  if (given.c_zero_point < -128 || given.c_zero_point > 255) {
    refuse(status::invalid_argument, "output.c_zero_point is ", given.c_zero_point,
           ", but must be from -128 to 255");
  }
  if (steps.clamp) check_bounds(steps, given);
}

void check_no_scalar_operands(const epilogue_steps& steps) {
  if (!steps.a_zero_point && !steps.clamp) return;
  refuse(status::invalid_argument, steps.clamp ? "output.clamp" : "output.a_zero_point",
         " is true, but this call has no value for that; use the form that takes gemm_args");
}

}  // namespace tilepack::multiplying

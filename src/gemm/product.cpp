#include "src/gemm/product.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>

#include <tilepack/text.hpp>

#include "src/core/names.hpp"
#include "src/pack/measure.hpp"

namespace tilepack::multiplying {
namespace {

constexpr dim panel_multiple = 16;

constexpr std::array<name_row<granularity>, 3> granularities{{
    {granularity::none, "none"},
    {granularity::per_tensor, "per_tensor"},
    {granularity::per_column, "per_column"},
}};
constexpr std::array<name_row<bias_type>, 3> bias_types{
    {{bias_type::none, "none"}, {bias_type::s32, "s32"}, {bias_type::f32, "f32"}}};

void check_output(const valid_product& valid) {
  const output_stage& stage = valid.output;
  checked_row(granularities, stage.b_zero_points, "output.b_zero_points");
  checked_row(granularities, stage.fixed_point, "output.fixed_point");
  checked_row(granularities, stage.scales, "output.scales");
  checked_row(bias_types, stage.bias, "output.bias");
  const auto needs_integers = [&](bool used, const char* field) {
    if (!used || valid.is_integer()) return;
    refuse(status::invalid_argument, field, ", but a_type is ", to_string(valid.a_type).c_str(),
           "; that needs 8-bit inputs");
  };
  needs_integers(stage.a_zero_point, "output.a_zero_point is set");
  needs_integers(stage.b_zero_points != granularity::none, "output.b_zero_points is set");
  needs_integers(stage.fixed_point != granularity::none, "output.fixed_point is set");
  needs_integers(stage.bias == bias_type::s32, "output.bias is s32");
  needs_integers(valid.c_type == data_type::s32, "c_type is s32");

  if (!valid.c_is_float() && valid.c_type != data_type::s32 && !is_byte_integer(valid.c_type)) {
    refuse(status::unsupported, "c_type is ", to_string(valid.c_type).c_str(),
           ", but must be f32, bf16, s32, s8 or u8");
  }
  if (stage.fixed_point != granularity::none && valid.goes_through_f32()) {
    refuse(status::invalid_argument, "output.fixed_point is set, but it stays in integers; use no ",
           "scales, no f32 bias, and a c_type of s32, s8 or u8");
  }
  if (valid.c_type == data_type::s32 && valid.goes_through_f32()) {
    refuse(status::invalid_argument, "c_type is s32, but scales and an f32 bias give fractions; ",
           "use f32, bf16, s8 or u8");
  }
  if (valid.accumulate && is_byte_integer(valid.c_type)) {
    refuse(status::unsupported, "accumulate is set, but c_type is ",
           to_string(valid.c_type).c_str(), "; accumulate in s32, f32 or bf16");
  }
}

// The dot-product instructions read 32-bit groups of neighbouring columns.
void check_multipliable(const valid_desc& b) {
  const dim vnni_group = 8 * group_bytes / b.packed_bits;
  if (b.k_group != vnni_group) {
    refuse(status::unsupported, "b.k_group is ", b.k_group, ", but only groups that fill 32 bits ",
           "are multiplied; use ", vnni_group, ", or leave it automatic");
  }
  if (b.desc.dst.k_block != automatic) {
    refuse(status::unsupported, "b.k_block is ", b.desc.dst.k_block,
           ", but only plain panels are multiplied; leave it automatic");
  }
  if (b.desc.dst.column_interleave != 1) {
    refuse(status::unsupported, "b.column_interleave is ", b.desc.dst.column_interleave,
           ", but only plain panels are multiplied; leave it 1");
  }
}

template <class Desc>
valid_product validate_with(const Desc& desc, const transform_desc& b, bool b_is_plain) {
  check_input_types(desc.a_type, b.src.type);
  const valid_product valid{desc.m,      desc.lda,
                            desc.ldc,    desc.a_type,
                            desc.c_type, desc.accumulate,
                            desc.output, packing::validate(b, {"b", "b"}),
                            b_is_plain,  checked_row(data_types, desc.c_type, "c_type").bits / 8};
  check_multipliable(valid.b);
  check_output(valid);
  rules::check_not_negative(desc.m, "m");
  rules::check_dimension(desc.m, "m");
  // What fails for the smallest product that a call could name fails for all of them.
  const auto smallest = [](dim extent) { return extent == at_run_time ? 1 : automatic; };
  gemm_args call;
  call.shape = {smallest(desc.m), smallest(desc.n), smallest(desc.k)};
  valid_product probe = valid;
  if (b.dst.ld == at_run_time) probe.b.desc.dst.panel_stride = automatic;
  measure(probe, call);
  return valid;
}

}  // namespace

bool valid_product::has_output_stage() const {
  return c_type != (is_integer() ? data_type::s32 : data_type::f32) || output.a_zero_point ||
         output.b_zero_points != granularity::none || output.bias != bias_type::none ||
         output.fixed_point != granularity::none || output.scales != granularity::none ||
         output.clamp;
}

void check_input_types(data_type a, data_type b) {
  const std::string_view a_name = checked_row(data_types, a, "a_type").name;
  const std::string_view b_name = checked_row(data_types, b, "b.type").name;
  if (is_byte_integer(a) ? is_byte_integer(b)
                         : a == b && (a == data_type::f32 || a == data_type::bf16))
    return;
  refuse(status::unsupported, "a_type is ", a_name, " and b.type is ", b_name,
         ", but they must be both f32, both bf16, or each s8 or u8");
}

valid_product validate(const gemm_desc& desc) {
  return validate_with(desc, {desc.k, desc.n, {type_or(desc.b.type, desc.a_type)}, desc.b}, false);
}

valid_product validate(const matmul_desc& desc) {
  source_layout b = desc.b;
  b.type = type_or(b.type, desc.a_type);
  return validate_with(desc, {desc.k, desc.n, b}, true);
}

product measure(const valid_product& valid, const gemm_args& args) {
  const gemm_shape& shape = args.shape;
  rules::check_agrees(valid.m, shape.m, "m", "m");
  rules::check_agrees(valid.lda, shape.lda, "lda", "lda");
  rules::check_agrees(valid.ldc, shape.ldc, "ldc", "ldc");
  run_time_shape b_shape{.k = shape.k, .n = shape.n, .panel_stride = shape.panel_stride};
  (valid.b_is_plain ? b_shape.src_ld : b_shape.dst_ld) = shape.ldb;
  const geometry b = packing::measure(valid.b, b_shape);
  product whole{rules::extent(valid.m, shape.m, "m"),
                rules::stride(valid.lda, shape.lda, b.k),
                rules::stride(valid.ldc, shape.ldc, b.n),
                b,
                args.range,
                args.batch_size == automatic ? 1 : args.batch_size};

  if (b.panel_width < b.n && b.panel_width % panel_multiple != 0) {
    refuse(status::unsupported, "b.panel_width is ", b.panel_width, ", but must be a multiple of ",
           panel_multiple, " or cover n, which is ", b.n);
  }
  if (whole.m != 0 && b.k != 0) {
    rules::check_rows(whole.m, b.k, whole.lda, b.plain_bits, "", "lda", "m is ", whole.m, ", k is ",
                      b.k);
  }
  if (whole.m != 0 && b.n != 0) {
    rules::check_rows(whole.m, b.n, whole.ldc, 8 * valid.c_element_bytes, "", "ldc", "m is ",
                      whole.m, ", n is ", b.n);
  }
  gemm_range& range = whole.range;
  range.m_end = rules::checked_end(range.m_begin, range.m_end, whole.m, "range", "m");
  range.n_end = rules::checked_end(range.n_begin, range.n_end, b.n, "range", "n");
  if (whole.terms < 0) {
    refuse(status::invalid_argument, "batch_size is ", whole.terms,
           ", but must be 0 or more, or automatic");
  }
  rules::check_dimension(whole.terms, "batch_size");
  // A stride that is never taken could overflow in bytes.
  if (whole.m == 1) whole.lda = whole.ldc = 0;
  return whole;
}

gemm_sizes sizes_of(const valid_product& valid, const product& shape) {
  gemm_sizes sizes;
  const geometry& b = shape.b;
  if (shape.m == 0 || b.n == 0) return sizes;
  const auto rows_bytes = [&](dim ld, dim row_length, dim element_bytes) {
    return static_cast<std::size_t>(((shape.m - 1) * ld + row_length) * element_bytes);
  };
  sizes.c_bytes = rows_bytes(shape.ldc, b.n, valid.c_element_bytes);
  if (b.k != 0 && shape.terms != 0) {
    sizes.a_bytes = rows_bytes(shape.lda, b.k, b.element_bytes());
    sizes.b_bytes = bytes_of(
        valid.b_is_plain ? plain_end(b, whole(b)) : packed_end(b, with_padding(b, whole(b))),
        b.plain_bits);
  }

  const auto operand_bytes = [&](granularity count) -> std::size_t {
    if (count == granularity::none) return 0;
    return sizeof(std::int32_t) *
           static_cast<std::size_t>(count == granularity::per_column ? b.n : 1);
  };
  const auto columns_if = [](bool used) {
    return used ? granularity::per_column : granularity::none;
  };
  sizes.column_sums_bytes =
      operand_bytes(columns_if(valid.output.a_zero_point && !valid.sums_b_itself()));
  sizes.b_zero_points_bytes = operand_bytes(valid.output.b_zero_points);
  sizes.bias_bytes = operand_bytes(columns_if(valid.output.bias != bias_type::none));
  sizes.multipliers_bytes = sizes.shifts_bytes = operand_bytes(valid.output.fixed_point);
  sizes.scales_bytes = operand_bytes(valid.output.scales);
  return sizes;
}

output_bounds bounds_of(const valid_product& valid, const output_operands& operands) {
  if (valid.c_is_float()) return {operands.clamp_min, operands.clamp_max};
  const data_type_row& type = row_of(valid.c_type);
  const auto within_type = [&](double bound) {
    return std::clamp(bound, static_cast<double>(type.least()), static_cast<double>(type.most()));
  };
  return {std::ceil(within_type(operands.clamp_min)), std::floor(within_type(operands.clamp_max))};
}

output_bounds check_operands(const valid_product& valid, const output_operands& given) {
  const auto check = [](bool is_set, const char* name, bool is_named, const char* lack) {
    if (!is_set || is_named) return;
    refuse(status::invalid_argument, "args.output.", name, " is set, but the descriptor's ", lack,
           "; change the descriptor, or leave the operand at its default");
  };
  const output_stage& stage = valid.output;
  const output_operands unset;
  const bool has_fixed_point = stage.fixed_point != granularity::none;
  check(given.a_zero_point != 0, "a_zero_point", stage.a_zero_point,
        "output.a_zero_point is false");
  check(given.column_sums != nullptr, "column_sums", stage.a_zero_point,
        "output.a_zero_point is false");
  check(given.b_zero_points != nullptr, "b_zero_points", stage.b_zero_points != granularity::none,
        "output.b_zero_points is none");
  check(given.bias != nullptr, "bias", stage.bias != bias_type::none, "output.bias is none");
  check(given.multipliers != nullptr, "multipliers", has_fixed_point, "output.fixed_point is none");
  check(given.shifts != nullptr, "shifts", has_fixed_point, "output.fixed_point is none");
  check(given.scales != nullptr, "scales", stage.scales != granularity::none,
        "output.scales is none");
  check(given.c_zero_point != 0, "c_zero_point", is_byte_integer(valid.c_type),
        "c_type is neither s8 nor u8");
  check(given.clamp_min != unset.clamp_min, "clamp_min", stage.clamp, "output.clamp is false");
  check(given.clamp_max != unset.clamp_max, "clamp_max", stage.clamp, "output.clamp is false");

  if (given.c_zero_point < -128 || given.c_zero_point > 255) {
    refuse(status::invalid_argument, "output.c_zero_point is ", given.c_zero_point,
           ", but must be from -128 to 255");
  }
  const output_bounds bounds = bounds_of(valid, given);
  const bool are_in_order = given.clamp_min <= given.clamp_max;
  if (are_in_order && bounds.least <= bounds.most) return bounds;
  refuse(status::invalid_argument, "output.clamp_min is ", std::to_string(given.clamp_min).c_str(),
         " and output.clamp_max is ", std::to_string(given.clamp_max).c_str(),
         are_in_order ? ", but an integer C needs a whole number between them"
                      : ", but they must be numbers in order");
}

void check_no_scalar_operands(const valid_product& valid) {
  if (!valid.output.a_zero_point && !valid.output.clamp) return;
  refuse(status::invalid_argument, valid.output.clamp ? "output.clamp" : "output.a_zero_point",
         " is true, but this call has no value for that; use the form that takes gemm_args");
}

}  // namespace tilepack::multiplying

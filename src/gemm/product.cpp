#include "src/gemm/product.hpp"

#include <algorithm>
#include <cstdint>

#include "src/core/names.hpp"
#include "src/gemm/output_rules.hpp"
#include "src/pack/measure.hpp"

namespace tilepack::multiplying {
namespace {

constexpr dim panel_multiple = 16;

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

void check_quantizing(const valid_product& valid) {
  const data_type_row& b = row_of(valid.b_type());
  if (!valid.b_scales()) {
    refuse(status::invalid_argument, "quantize_a is set, but b.scales is not; it is for a float A ",
           "and quantized weights");
  }
  if (!b.is_integer() && b.bits != 4) {
    refuse(status::unsupported, "quantize_a is set, but b.type is ", b.name,
           ", whose values are not small integers; leave it false");
  }
}

template <class Desc>
valid_product validate_with(const Desc& desc, const transform_desc& b, bool b_is_plain) {
  check_input_types(desc.a_type, type_or(b.dst.type, b.src.type), b.dst.scales.has_value());
  const valid_desc valid_b = packing::validate(b, {"b", "b"});
  check_multipliable(valid_b);
  const valid_product valid{desc.m,
                            desc.lda,
                            desc.ldc,
                            desc.a_type,
                            checked_steps(desc.a_type, desc.c_type, desc.accumulate, desc.output),
                            valid_b,
                            b_is_plain,
                            false};
  rules::check_not_negative(desc.m, "m");
  rules::check_dimension(desc.m, "m");
  // What fails for the smallest product that a call could name fails for all of them.
  const auto smallest = [](dim extent) { return extent == at_run_time ? 1 : automatic; };
  valid_product probe = valid;
  if (b.dst.ld == at_run_time) probe.b.desc.dst.panel_stride = automatic;
  measure(probe, {smallest(desc.m), smallest(desc.n), smallest(desc.k)});
  return valid;
}

std::size_t matrix_bytes(dim rows, dim columns, dim ld, data_type type) {
  return static_cast<std::size_t>(((rows - 1) * ld + columns) * element_bytes(type));
}

gemm_sizes whole_sizes(const valid_product& valid, const product& shape) {
  gemm_sizes sizes;
  const geometry& b = shape.b;
  const epilogue_steps& steps = valid.steps;
  if (shape.m == 0 || b.n == 0) return sizes;
  sizes.c_bytes = matrix_bytes(shape.m, b.n, shape.ldc, steps.c_type);
  if (b.k != 0) {
    sizes.a_bytes = matrix_bytes(shape.m, b.k, shape.lda, valid.a_type);
    sizes.b_bytes = valid.b_is_plain ? bytes_of(plain_end(b, whole(b)), b.plain_bits)
                                     : packed_end_bytes(b, with_padding(b, whole(b)));
  }
  if (!steps.takes_operands()) return sizes;

  const auto words_if = [](bool used, dim count) {
    return used ? sizeof(std::int32_t) * static_cast<std::size_t>(count) : 0;
  };
  const auto words_of = [&](granularity count) {
    return words_if(count != granularity::none, count == granularity::per_column ? b.n : 1);
  };
  sizes.column_sums_bytes = words_if(steps.needs_column_sums() && !valid.b_is_plain, b.n);
  sizes.b_zero_points_bytes = words_of(steps.b_zero_points);
  if (steps.has_bias()) sizes.bias_bytes = matrix_bytes(1, b.n, 0, steps.bias_type);
  sizes.multipliers_bytes = sizes.shifts_bytes = words_of(steps.fixed_point);
  sizes.scales_bytes = words_of(steps.scales);
  sizes.row_scales_bytes = words_if(steps.row_scales, shape.m);
  sizes.row_zero_points_bytes = words_if(steps.row_zero_points, shape.m);
  return sizes;
}

}  // namespace

bool valid_product::is_fixed() const {
  return m != at_run_time && lda != at_run_time && ldc != at_run_time &&
         packing::first_run_time_field(b.desc) == nullptr;
}

void check_input_types(data_type a, data_type b, bool b_has_scales) {
  const data_type_row& of_a = checked_row(data_types, a, "a_type");
  const data_type_row& of_b = checked_row(data_types, b, "b.type");
  if (b_has_scales && !of_a.is_wide_float()) {
    refuse(status::unsupported, "a_type is ", of_a.name,
           ", but b.scales is set, which needs an A of f32, bf16 or f16");
  }
  const bool are_floats = of_b.is_wide_float() && (a == b || a == data_type::f32);
  if (b_has_scales || are_floats || (is_byte_integer(a) && is_byte_integer(b))) return;
  refuse(status::unsupported, "a_type is ", of_a.name, " and b.type is ", of_b.name,
         ", but they must be the same one of f32, bf16 and f16, or f32 and one of those, or each ",
         "s8 or u8; a float A takes 4 or 8 bits in a packed B with b.scales");
}

valid_product validate(const gemm_desc& desc) {
  transform_desc b{desc.k, desc.n, {}, desc.b};
  b.dst.type = type_or(desc.b.type, desc.a_type);
  b.src.type = desc.b.scales ? data_type::f32 : b.dst.type;
  valid_product valid = validate_with(desc, b, false);
  valid.quantizes_a = desc.quantize_a;
  if (desc.quantize_a) check_quantizing(valid);
  return valid;
}

valid_product validate(const matmul_desc& desc) {
  source_layout b = desc.b;
  b.type = type_or(b.type, desc.a_type);
  return validate_with(desc, {desc.k, desc.n, b}, true);
}

product measure(const valid_product& valid, const gemm_shape& shape) {
  rules::check_agrees(valid.m, shape.m, "m", "m");
  rules::check_agrees(valid.lda, shape.lda, "lda", "lda");
  rules::check_agrees(valid.ldc, shape.ldc, "ldc", "ldc");
  const transform_desc& of_b = valid.b.desc;
  rules::check_agrees(of_b.k, shape.k, "k", "k");
  rules::check_agrees(of_b.n, shape.n, "n", "n");
  rules::check_agrees(valid.b_is_plain ? of_b.src.ld : of_b.dst.ld, shape.ldb, "ldb", "b.ld");
  rules::check_agrees(of_b.dst.panel_stride, shape.panel_stride, "panel_stride", "b.panel_stride");
  run_time_shape b_shape{.k = shape.k, .n = shape.n, .panel_stride = shape.panel_stride};
  (valid.b_is_plain ? b_shape.src_ld : b_shape.dst_ld) = shape.ldb;
  product whole{0, 0, 0, packing::measure(valid.b, b_shape), {}};
  const geometry& b = whole.b;
  whole.m = rules::extent(valid.m, shape.m, "m");
  whole.lda = rules::stride(valid.lda, shape.lda, b.k);
  whole.ldc = rules::stride(valid.ldc, shape.ldc, b.n);

  if (b.panel_width < b.n && b.panel_width % panel_multiple != 0) {
    refuse(status::unsupported, "b.panel_width is ", b.panel_width, ", but must be a multiple of ",
           panel_multiple, " or cover n, which is ", b.n);
  }
  if (whole.m != 0 && b.k != 0) {
    rules::check_rows(whole.m, b.k, whole.lda, row_of(valid.a_type).bits, "", "lda", "m is ",
                      whole.m, ", k is ", b.k);
  }
  if (whole.m != 0 && b.n != 0) {
    rules::check_rows(whole.m, b.n, whole.ldc, row_of(valid.steps.c_type).bits, "", "ldc", "m is ",
                      whole.m, ", n is ", b.n);
  }
  // A stride that is never taken could overflow in bytes.
  if (whole.m <= 1 || b.k == 0) whole.lda = 0;
  if (whole.m <= 1 || b.n == 0) whole.ldc = 0;
  if (b.empty() || b.plain_rows() == 1) whole.b.src_ld = 0;
  if (b.empty() || (b.panels() == 1 && b.scale_rows == 0)) whole.b.panel_stride = 0;
  if (b.empty()) whole.b.ld = 0;
  whole.sizes = whole_sizes(valid, whole);
  return whole;
}

selection select(const valid_product& valid, const product& shape, const gemm_args& args) {
  const gemm_range& range = args.range;
  selection part{
      {range.m_begin, rules::checked_end(range.m_begin, range.m_end, shape.m, "range", "m"),
       range.n_begin, rules::checked_end(range.n_begin, range.n_end, shape.b.n, "range", "n")},
      args.batch_size == automatic ? 1 : args.batch_size,
      0};
  if (part.terms < 0) {
    refuse(status::invalid_argument, "batch_size is ", part.terms,
           ", but must be 0 or more, or automatic");
  }
  rules::check_dimension(part.terms, "batch_size");
  if (valid.steps.second != second_matrix::none && shape.m > 1 && shape.b.n != 0) {
    part.second_ld = args.output.second_ld == automatic ? shape.ldc : args.output.second_ld;
    rules::check_rows(shape.m, shape.b.n, part.second_ld, row_of(valid.steps.second_type).bits,
                      "output", ".second_ld", "m is ", shape.m, ", n is ", shape.b.n);
  }
  return part;
}

gemm_sizes sizes_of(const valid_product& valid, const product& shape, const selection& part) {
  gemm_sizes sizes = shape.sizes;
  if (part.terms == 0) sizes.a_bytes = sizes.b_bytes = 0;
  if (valid.steps.second != second_matrix::none && sizes.c_bytes != 0) {
    sizes.second_bytes = matrix_bytes(shape.m, shape.b.n, part.second_ld, valid.steps.second_type);
  }
  return sizes;
}

}  // namespace tilepack::multiplying

// The rules and arithmetic of a multiplication.
#pragma once

#include <tilepack/gemm_descriptor.hpp>

#include "src/core/geometry.hpp"
#include "src/pack/validate.hpp"

namespace tilepack::multiplying {

using packing::valid_desc;

// A valid `gemm_desc` or `matmul_desc`.
struct valid_product {
  dim m;
  dim lda;
  dim ldc;
  data_type a_type;
  data_type c_type;
  bool accumulate;
  output_stage output;
  valid_desc b;  // B as the source of a transform if it is plain, else as the destination
  bool b_is_plain;
  dim c_element_bytes;

  data_type b_type() const { return b.desc.src.type; }
  bool is_integer() const { return b.plain_bits == 8; }
  bool c_is_float() const { return c_type == data_type::f32 || c_type == data_type::bf16; }

  // Whether the output stage leaves the integers at some point.
  bool goes_through_f32() const {
    return !is_integer() || c_is_float() || output.scales != granularity::none ||
           output.bias == bias_type::f32;
  }

  // A plain B's column sums come from packing it, and not from the caller.
  bool sums_b_itself() const { return b_is_plain && output.a_zero_point; }

  // If not, the sums are C as they are.
  bool has_output_stage() const;
};

void check_input_types(data_type a, data_type b);
valid_product validate(const gemm_desc& desc);
valid_product validate(const matmul_desc& desc);

// One call's product with every field known.
struct product {
  dim m;
  dim lda;
  dim ldc;
  geometry b;  // holds K and N
  gemm_range range;
  dim terms;  // the pairs of A and B in the batch

  bool empty() const { return range.m_begin == range.m_end || range.n_begin == range.n_end; }
};

product measure(const valid_product& valid, const gemm_args& args);

// All but the scratch.
gemm_sizes sizes_of(const valid_product& valid, const product& shape);

inline gemm_term term_of(const gemm_args& args, dim index) {
  return args.batch_size == automatic ? gemm_term{args.a, args.b} : args.batch[index];
}

// The clamp in C's own terms: for an integer C, whole numbers within its type.
struct output_bounds {
  double least;
  double most;
};
output_bounds bounds_of(const valid_product& valid, const output_operands& operands);

// Refuses an operand that is out of range, or for a step that the stage lacks.
output_bounds check_operands(const valid_product& valid, const output_operands& operands);

// For the call that takes only the matrices. A missing array shows as a null pointer.
void check_no_scalar_operands(const valid_product& valid);

}  // namespace tilepack::multiplying

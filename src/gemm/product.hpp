// The rules and arithmetic of a multiplication.
#pragma once

#include <tilepack/gemm_descriptor.hpp>

#include "src/core/geometry.hpp"
#include "src/gemm/epilogue_steps.hpp"
#include "src/pack/validate.hpp"

namespace tilepack::multiplying {

using packing::valid_desc;

// A valid `gemm_desc` or `matmul_desc`.
struct valid_product {
  dim m;
  dim lda;
  dim ldc;
  data_type a_type;
  epilogue_steps steps;
  valid_desc b;  // B as the source of a transform if it is plain, else as the destination
  bool b_is_plain;
  bool quantizes_a;

  data_type b_type() const { return b.desc.dst.type; }
  const std::optional<group_scales>& b_scales() const { return b.desc.dst.scales; }

  // A plain B's column sums come from packing it, and not from the caller.
  bool sums_b_itself() const { return b_is_plain && steps.needs_column_sums(); }

  // Whether a call needs no shape.
  bool is_fixed() const;
};

void check_input_types(data_type a, data_type b, bool b_has_scales);
valid_product validate(const gemm_desc& desc);
valid_product validate(const matmul_desc& desc);

// A product with every field known.
struct product {
  dim m;
  dim lda;
  dim ldc;
  geometry b;  // holds K and N

  // Of the whole product, with one term, but for the scratch and the second matrix.
  gemm_sizes sizes;
};

product measure(const valid_product& valid, const gemm_shape& shape);

// The part of it that one call computes.
struct selection {
  gemm_range range;
  dim terms;  // the pairs of A and B in the batch
  dim second_ld;
};

selection select(const valid_product& valid, const product& shape, const gemm_args& args);
gemm_sizes sizes_of(const valid_product& valid, const product& shape, const selection& part);

// Adding an empty sum leaves even a negative zero alone.
inline bool changes_nothing(const valid_product& valid, const product& shape,
                            const selection& part) {
  if (part.range.m_begin == part.range.m_end || part.range.n_begin == part.range.n_end) return true;
  return (shape.b.k == 0 || part.terms == 0) && valid.steps.accumulate && valid.steps.is_bare();
}

inline gemm_term term_of(const gemm_args& args, dim index) {
  return args.batch_size == automatic ? gemm_term{args.a, args.b} : args.batch[index];
}

}  // namespace tilepack::multiplying

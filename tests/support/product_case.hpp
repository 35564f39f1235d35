// One multiplication to test, and seeded random ones.
#pragma once

#include <cstdint>
#include <optional>
#include <ostream>
#include <tilepack/tilepack.hpp>

#include "tests/support/random_case.hpp"

namespace tilepack::test {

struct product_case {
  gemm_desc desc;                                       // every field is fixed
  std::optional<source_layout> plain_b = std::nullopt;  // makes it a matmul
  bool deferred = false;                                // extents and strides go with the call
  gemm_range range{};
  dim batch_size = automatic;
  std::uint64_t data_seed = 1;
  dim workers = 0;  // of a pool that runs its tasks one after another, the last first

  // B as a transform's source if it is plain, or else as its destination.
  transform_desc b_desc() const {
    return {desc.k, desc.n,
            plain_b.value_or(source_layout{desc.b.scales ? data_type::f32 : desc.b.type}), desc.b,
            desc.b.sums_at != sums_place::own_array};
  }
};

std::ostream& operator<<(std::ostream& out, const product_case& call);

// One dense panel of B, a C that holds the sums as they are, and no output stage.
inline gemm_desc plain_product(dim m, dim n, dim k, data_type a, data_type b) {
  return {m, n, k, a, {b}, element_bits(a) == 8 ? data_type::s32 : data_type::f32};
}

inline matmul_desc as_matmul(const gemm_desc& d, const source_layout& b) {
  return {d.m, d.n, d.k, d.a_type, b, d.c_type, d.lda, d.ldc, d.accumulate, d.output};
}

// The case's `gemm` or `matmul`, with every field fixed.
multiplication create(const product_case& call, const options& opts);

// The same, but if the case is deferred, its extents and strides go to `shape` instead.
multiplication create_with_shape(const product_case& call, const options& opts, gemm_shape& shape);

// B has scales in one of three, unless `may_have_scales` is false.
product_case any_product(case_source& random, dim largest_extent, bool may_have_scales = true);

// What `selected_isa()` must be for these inputs under `ceiling`, on a CPU that has that level.
isa expected_isa(const gemm_desc& desc, isa ceiling);

}  // namespace tilepack::test

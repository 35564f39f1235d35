// Offsets past 2^31 and 2^32 bytes in every multiplication, from huge strides and from ranges at
// the far end of huge matrices.
#include <gtest/gtest.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "tests/support/check_sparse.hpp"
#include "tests/support/each_multiply_isa.hpp"
#include "tests/support/formula.hpp"
#include "tests/support/large_offsets.hpp"

namespace tilepack::test {
namespace {

// Each pair of types as gemm and both matmuls, with the sums as they are and through the stage.
// K has two whole AMX tiles and a tail.
std::vector<product_case> every_product(dim m, dim n, dim k_bytes = 134) {
  using enum data_type;
  std::vector<product_case> calls;
  for (const auto& [a, b] : {std::pair{f32, f32}, {bf16, bf16}, {u8, s8}, {s8, s8}, {s8, u8}}) {
    gemm_desc plain = plain_product(m, n, k_bytes * 8 / element_bits(a), a, b);
    plain.accumulate = b != u8;
    gemm_desc staged = plain;
    constexpr granularity each = granularity::per_column;
    staged.c_type = bf16;
    staged.output = {.bias = bias_type::f32, .scales = each};
    if (a == u8) {
      staged.c_type = s8;
      staged.accumulate = false;
      staged.output = {true, each, bias_type::s32, granularity::per_tensor};
    }
    for (gemm_desc desc : {plain, staged}) {
      for (const source_order order : both_orders) calls.push_back({desc, source_layout{b, order}});
      desc.b.panel_width = 32;
      calls.push_back({desc});
    }
  }
  return calls;
}

std::vector<product_case> with_each_stride(const product_case& dense, dim bytes) {
  const auto elements = [&](data_type type) { return bytes * 8 / element_bits(type); };
  const gemm_desc& desc = dense.desc;
  std::vector<product_case> calls(dense.plain_b ? 3 : 4, dense);
  calls[0].desc.lda = elements(desc.a_type);
  calls[1].desc.ldc = elements(desc.c_type);
  if (dense.plain_b) {
    calls[2].plain_b = {desc.b.type, dense.plain_b->order, elements(desc.b.type)};
  } else {
    calls[2].desc.b.ld = elements(desc.b.type) / k_group_of(desc.b);
    calls[3].desc.b.panel_stride = elements(desc.b.type);
  }
  return calls;
}

TILEPACK_EACH_MULTIPLY_ISA(LargeProductOffsets);

TEST_P(LargeProductOffsets, ComeFromEveryStride) {
  sampler sample(GetParam());
  // The widest copies A first.
  for (const auto& [m, n] : {std::pair<dim, dim>{1, 67}, {35, 51}, {3, 259}}) {
    for (const product_case& dense : every_product(m, n)) {
      for (const dim bytes : {two_to(27) + 64, two_to(31) + 64, two_to(32)}) {
        for (product_case& call : with_each_stride(dense, bytes)) {
          call.deferred = bytes == two_to(31) + 64;
          if (!sample.takes()) continue;
          ASSERT_EQ(check_sparse(call, GetParam()).fault, "");
        }
      }
    }
  }
}

TEST_P(LargeProductOffsets, ComeFromTheEndOfAHugeProduct) {
  sampler sample(GetParam());
  constexpr dim extent = two_to(32) + 22;
  for (const auto& [m, n] : {std::pair<dim, dim>{extent, 19}, {3, extent}, {1, extent}}) {
    for (product_case& call : every_product(m, n, 70)) {
      if (!sample.takes()) continue;
      call.range = {.m_begin = std::max<dim>(m - 40, 0), .n_begin = std::max<dim>(n - 40, 0)};
      call.deferred = m == 3;
      ASSERT_EQ(check_sparse(call, GetParam()).fault, "");
    }
  }
}

}  // namespace
}  // namespace tilepack::test

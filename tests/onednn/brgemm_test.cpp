// oneDNN's brgemm on a B that the drop-in packed, and what it asks of the padding.
#include "tests/onednn/brgemm.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "src/cpu/host.hpp"
#include "tests/onednn/drop_in.hpp"
#include "tests/support/guarded_arena.hpp"

namespace tilepack::test {
namespace {

using dnnl_compat::padding;

struct extent {
  dim k, n, width;
};

// Tails of K and N, several panels, and widths that oneDNN's own transform refuses.
constexpr extent extents[] = {{1, 1, 16},   {3, 5, 16},   {4, 4, 16},   {8, 9, 64},
                              {33, 17, 32}, {36, 47, 48}, {64, 64, 64}, {130, 70, 32},
                              {68, 70, 32}, {4, 4, 4},    {12, 50, 21}, {128, 100, 100}};

// Loading whole vectors of a row whatever N is: AVX-NE-CONVERT has no masks.
bool loads_whole_vectors(data_type type) {
  return element_bits(type) == 16 && dnnl::get_effective_cpu_isa() == dnnl::cpu_isa::avx2_vnni_2;
}

// oneDNN's levels are sets of bits.
bool onednn_has(dnnl::cpu_isa level) {
  const auto bits = static_cast<unsigned>(level);
  return (static_cast<unsigned>(dnnl::get_effective_cpu_isa()) & bits) == bits;
}

// A refusal of these is a failure, so that the tests cannot all turn into skips.
bool must_multiply(data_type type) {
  return type == data_type::f32 || (type == data_type::s8 && onednn_has(dnnl::cpu_isa::avx2)) ||
         (type == data_type::bf16 && onednn_has(dnnl::cpu_isa::avx512_core_bf16));
}

bool may_refuse(const transform_desc& desc) {
  if (loads_whole_vectors(desc.dst.type) && desc.dst.panel_width % 8 != 0) return true;
  return onednn_has(dnnl::cpu_isa::avx512_core_amx) && desc.k % resolve(desc).k_group != 0;
}

isa best_packing_isa() {
  for (const isa level : {isa::avx512_bf16, isa::avx512, isa::avx2})
    if (cpu::host().best() >= level) return level;
  return isa::reference;
}

class Brgemm : public testing::TestWithParam<data_type> {
 protected:
  void SetUp() override {
    const std::string refusal = brgemm_refusal(GetParam());
    if (refusal.empty()) return;
    ASSERT_FALSE(must_multiply(GetParam())) << refusal;
    GTEST_SKIP() << refusal;
  }

  // Packs into a buffer of poison, whose last byte is followed by a guard page.
  std::span<std::uint8_t> pack(const dnnl_compat::transform& packer, const transform_desc& desc,
                               std::size_t buffer_bytes) {
    EXPECT_EQ(packer.packer().selected_isa(), best_packing_isa());
    const auto b = arena_.place(buffer_bytes, against::last_page);
    std::fill(b.begin(), b.end(), poison);
    packer.execute(small_b(desc).data(), b.data());
    return b;
  }

  // False if brgemm refuses the shape.
  template <class BufferBytes>
  bool check_panels(const transform_desc& desc, padding fill, BufferBytes buffer_bytes) {
    const dnnl_compat::transform packer = drop_in(desc, fill);
    const auto b = pack(packer, desc, buffer_bytes(packer));
    const dim width = desc.dst.panel_width;
    for (dim first = 0; first < desc.n; first += width) {
      const dim columns = std::min(width, desc.n - first);
      const std::size_t at = static_cast<std::size_t>(first / width) * packer.panel_stride_bytes();
      const std::optional<product> c = brgemm_product(desc, &b[at], columns);
      if (!c) return false;
      EXPECT_EQ(*c, expected_product(desc, first, columns)) << desc << ", from column " << first;
    }
    return true;
  }

  template <class BufferBytes>
  void check_products(padding fill, BufferBytes buffer_bytes) {
    for (const source_order order : both_orders) {
      for (const extent& size : extents) {
        const transform_desc desc = panel_desc(GetParam(), order, size.k, size.n, size.width, 3);
        const bool multiplied = check_panels(desc, fill, buffer_bytes);
        EXPECT_TRUE(multiplied || may_refuse(desc)) << "refused " << desc;
      }
    }
  }

 private:
  guarded_arena arena_{std::size_t{1} << 20};
};

INSTANTIATE_TEST_SUITE_P(, Brgemm, testing::ValuesIn(onednn_types),
                         testing::PrintToStringParamName());

TEST_P(Brgemm, GetsTheProductWithPoisonInAllThePadding) {
  check_products(padding::untouched, [](const auto& b) { return b.padded_bytes() + 8192; });
}

TEST_P(Brgemm, GetsTheProductWithZeroedBlocks) {
  check_products(padding::zero_blocks, [](const auto& b) { return b.required_bytes() + 64; });
}

TEST_P(Brgemm, ReadsNothingPastRequiredBytes) {
  const data_type type = GetParam();
  if (loads_whole_vectors(type) || type == data_type::f8_e4m3 || type == data_type::f8_e5m2)
    GTEST_SKIP() << "oneDNN's brgemm may load whole vectors when it converts " << type;
  check_products(padding::untouched, [](const auto& b) { return b.required_bytes(); });
}

TEST_P(Brgemm, ReadsNothingPastPaddedBytes) {
  const transform_desc desc = panel_desc(GetParam(), source_order::k_by_n, 64, 17, 32);
  EXPECT_TRUE(
      check_panels(desc, padding::untouched, [](const auto& b) { return b.padded_bytes(); }));
}

// Callers who keep one kernel for every panel multiply the missing columns too.
TEST_P(Brgemm, NeedsZeroColumnsToMultiplyAWholePanel) {
  const transform_desc desc = panel_desc(GetParam(), source_order::k_by_n, 8, 5, 16);
  const auto last_column_is_zero = [&](padding fill) {
    const dnnl_compat::transform packer = drop_in(desc, fill);
    const auto c =
        brgemm_product(desc, pack(packer, desc, packer.padded_bytes() + 8192).data(), 16);
    return c && c->back() == 0;
  };
  EXPECT_FALSE(last_column_is_zero(padding::untouched));
  EXPECT_TRUE(last_column_is_zero(padding::zero_columns));
}

// The one padding that is never left alone. Even a zero in A cannot cancel a NaN.
TEST(BrgemmInBf16, NeedsTheZerosInTheLastGroupOfK) {
  if (dnnl::get_effective_cpu_isa() != dnnl::cpu_isa::avx512_core_bf16)
    GTEST_SKIP() << "only oneDNN's avx512_core_bf16 kernels multiply pairs with an odd K";
  const transform_desc desc = panel_desc(data_type::bf16, source_order::k_by_n, 3, 1, 16);
  const dnnl_compat::transform packer = drop_in(desc, padding::untouched);
  byte_vector b(packer.padded_bytes());
  packer.execute(small_b(desc).data(), b.data());
  EXPECT_EQ(brgemm_product(desc, b.data(), 1), expected_product(desc, 0, 1));

  std::fill_n(&b[packer.required_bytes() - 2], 2, poison);
  EXPECT_TRUE(std::isnan(brgemm_product(desc, b.data(), 1).value_or(product{0}).front()));
}

}  // namespace
}  // namespace tilepack::test

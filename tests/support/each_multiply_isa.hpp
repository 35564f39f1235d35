// The fixture of tests that multiply once under each ceiling.
#pragma once

#include <gtest/gtest.h>

#include <vector>

#include "tests/support/each_isa.hpp"
#include "tests/support/product_case.hpp"

namespace tilepack::test {

class each_multiply_isa : public each_isa {
 protected:
  void SetUp() override {
    const isa level = GetParam();
    if (cpu::host().best() < level ||
        (level == isa::avx2_vnni && !cpu::host().features.has(cpu::feature::avx_vnni)) ||
        (level == isa::amx && why_no_amx() != nullptr)) {
      GTEST_SKIP() << "this CPU lacks " << level << "; the simulated run covers it";
    }
    // Or integers would take those kernels again, and leave this level's untested.
    if (level == isa::avx512) hidden_ = hide_features(cpu::feature::avx_vnni);
  }

  // Runs the checked call with scratch of its own.
  static void multiply(const gemm_desc& desc, gemm_args args) {
    const gemm product(desc, {GetParam()});
    EXPECT_EQ(product.selected_isa(), expected_isa(desc, GetParam()));
    std::vector<char> scratch(product.scratch_bytes());
    args.scratch = scratch.data();
    run([&] { product.execute(args, product.sizes(args)); });
  }

 private:
  std::shared_ptr<void> hidden_;
};

inline std::vector<isa> multiplying_isas() {
  std::vector<isa> levels{isa::avx2,        isa::avx2_vnni,   isa::avx512,
                          isa::avx512_vnni, isa::avx512_bf16, isa::amx};
  if (!is_simulated()) levels.push_back(isa::reference);
  return levels;
}

#define TILEPACK_EACH_MULTIPLY_ISA(suite)                         \
  TILEPACK_SUITE_OVER(suite, ::tilepack::test::each_multiply_isa, \
                      ::tilepack::test::multiplying_isas())

}  // namespace tilepack::test

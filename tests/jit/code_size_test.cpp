#include <gtest/gtest.h>

#include <cstdint>

#include "jit/pack/generator.hpp"
#include "src/plan/planner.hpp"
#include "tests/support/each_isa.hpp"
#include "tests/support/random_case.hpp"

namespace tilepack::test {
namespace {

constexpr std::size_t most_code_bytes = 16 << 10;

TEST(CodeSize, OfEveryGeneralKernelIsBounded) {
  for (const isa target : {isa::avx2, isa::avx512, isa::avx512_bf16}) {
    for (const source_order order : {source_order::k_by_n, source_order::n_by_k}) {
      for (const dim element_bytes : {1, 2, 4}) {
        for (dim columns = 0; columns <= 64; columns += 8) {
          const auto plan = plan::plan_general({{target, order, element_bytes}, columns});
          EXPECT_LE(jit::generate(plan).size(), most_code_bytes) << plan::to_string(plan);
        }
      }
    }
  }
}

TILEPACK_EACH_ISA(KernelCode);

TEST_P(KernelCode, StaysSmallWhenEveryTailIsCutIntoHalves) {
  for (const source_order order : {source_order::k_by_n, source_order::n_by_k}) {
    for (const dim width : {31, 63, 127, 159}) {
      for (dim k = 3; k < 260; k += 4) {
        transform_desc desc = plain_desc(k, 2 * width - 1, data_type::s8, order);
        desc.dst.panel_width = width;
        ASSERT_LE(make(desc).inspect().code.size(), most_code_bytes) << desc;
      }
    }
  }
}

TEST_P(KernelCode, DoesNotGrowWithTheMatrix) {
  for (int seed = 0; seed < 12000; seed += sampling_interval()) {
    case_source random(static_cast<std::uint64_t>(seed));
    const transform_desc desc = random.any_case(random.one_of<dim>({130, 2000, 100000})).desc;
    ASSERT_LE(make(desc).inspect().code.size(), most_code_bytes) << desc << ", seed " << seed;
  }
}

TEST_P(KernelCode, StaysSmallWithAnyStages) {
  for (int seed = 0; seed < 12000; seed += sampling_interval()) {
    case_source random(static_cast<std::uint64_t>(seed));
    pack_case call = random.any_staged_case(random.one_of<dim>({130, 2000, 100000}));
    ASSERT_LE(make(call.desc).inspect().code.size(), most_code_bytes) << call << ", seed " << seed;
    call.deferred = defer_all;
    if (call.desc.kind == transform_kind::convert_packed) call.deferred -= defer_src_ld;
    ASSERT_LE(make(call.desc_to_create()).inspect().code.size(), most_code_bytes)
        << call << ", seed " << seed;
  }
}

}  // namespace
}  // namespace tilepack::test

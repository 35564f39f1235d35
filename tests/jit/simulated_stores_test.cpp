// What only the simulator can see of a kernel.
#include <gtest/gtest.h>

#include "tests/simulator/observe.hpp"
#include "tests/support/each_isa.hpp"
#include "tests/support/guarded_arena.hpp"
#include "tests/support/pack_case.hpp"

namespace tilepack::test {
namespace {

simulator::observation observe_packing(const transform_desc& desc, isa level,
                                       std::size_t dst_offset_bytes = 0) {
  const transform packer(desc, {level});
  const guarded_arena src(packer.source_bytes());
  const guarded_arena dst(packer.required_bytes() + dst_offset_bytes);
  simulator::observation seen = simulator::observe(
      level, [&] { packer.execute(src.all().data(), dst.all().data() + dst_offset_bytes); });
  EXPECT_EQ(seen.fault, "");
  return seen;
}

TILEPACK_EACH_ISA(Stores);

TEST_P(Stores, StreamOnlyWholeLinesOfAMatrixBeyondTheCaches) {
  for (const source_order order : {source_order::k_by_n, source_order::n_by_k}) {
    const transform_desc large = plain_desc(128, 64, data_type::bf16, order);
    const int vector_bytes = GetParam() == isa::avx2 ? 32 : 64;
    EXPECT_EQ(observe_packing(large, GetParam()).streaming_stores, 128 * 64 * 2 / vector_bytes);
    EXPECT_EQ(observe_packing(large, GetParam(), 32).streaming_stores, 0);
    EXPECT_EQ(
        observe_packing(plain_desc(32, 32, data_type::bf16, order), GetParam()).streaming_stores,
        0);
  }
}

TEST_P(Stores, OfEveryTailAndPanelComeFromOneKernelCall) {
  for (const dim k : {5, 333}) {
    transform_desc desc = plain_desc(k, 70);
    desc.dst = {data_type::bf16, 2, 32, automatic, automatic, 32, column_tail::zero_filled};
    const simulator::observation seen = observe_packing(desc, GetParam());
    EXPECT_EQ(seen.kernel_calls, 1);
    EXPECT_EQ(seen.masked_accesses > 0, GetParam() != isa::avx2);
  }
}

}  // namespace
}  // namespace tilepack::test

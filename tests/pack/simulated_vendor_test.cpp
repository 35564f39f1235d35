// AMD's cores get other AVX-512 tiles than the simulated CPU usually does.
#include <gtest/gtest.h>

#include <cstdint>
#include <tilepack/cache.hpp>

#include "tests/counts/executed_work.hpp"
#include "tests/support/check_pack.hpp"
#include "tests/support/each_isa.hpp"
#include "tests/support/other_caches.hpp"
#include "tests/support/random_case.hpp"

namespace tilepack::test {
namespace {

TILEPACK_EACH_ISA(OnAmd);

TEST_P(OnAmd, SmallBlocksAreExact) {
  const other_caches caches(48 << 10, 1 << 20);
  const simulator::amd_override amd;
  case_source random(1);
  for (int i = 0; i < 12000; i += sampling_interval()) {
    const dim n = random.one_in(2) ? random.between(1, 70) : 16 * random.between(1, 8);
    const transform_desc plain = plain_desc(
        random.between(1, 140), n, random.one_of({data_type::s8, data_type::bf16, data_type::f32}),
        random.one_of({source_order::k_by_n, source_order::n_by_k}));
    const unsigned deferred = random.one_of({0U, unsigned{defer_k}, unsigned{defer_all}});
    ASSERT_EQ(
        first_fault({random.one_in(2) ? plain : random.with_layout(plain), deferred}, GetParam()),
        "");
  }
}

TEST(OnAmdCounts, TilesTakeFewerLoads) {
  for (const data_type type : {data_type::s8, data_type::bf16}) {
    for (const source_order order : both_orders) {
      const counted_block block{type, order, 64, 64, 64};
      const simulator::observation elsewhere = work_of_packing(block, isa::avx512_bf16);
      const simulator::amd_override amd;
      const simulator::observation on_amd = work_of_packing(block, isa::avx512_bf16);
      EXPECT_LT(on_amd.mix.loads, elsewhere.mix.loads) << type << ' ' << order;
    }
  }
}

}  // namespace
}  // namespace tilepack::test

// The simulated CPU's small caches give blocks of one AMX step and one tile of rows. With a real
// CPU's, the loops inside a block run too.
#include "tests/simulator/observe.hpp"
#include "tests/support/check_product.hpp"
#include "tests/support/each_multiply_isa.hpp"
#include "tests/support/other_caches.hpp"

namespace tilepack::test {
namespace {

TILEPACK_EACH_MULTIPLY_ISA(RealCaches);

TEST_P(RealCaches, EveryTailOfKAfterSeveralSteps) {
  const other_caches caches(48 << 10, 2 << 20);
  for (const data_type type : {data_type::bf16, data_type::s8}) {
    for (dim k = 1; k <= 200; k += sampling_interval() == 1 ? 1 : sampling_interval() + 1) {
      product_case call{plain_product(k % 2 == 0 ? 3 : 35, 37, k, type, type)};
      call.desc.b.panel_width = 16;
      ASSERT_EQ(first_fault(call, GetParam()), "");
    }
  }
}

TEST_P(RealCaches, RandomProducts) {
  const other_caches caches(48 << 10, 2 << 20);
  for (int seed = 0; seed < 900; seed += sampling_interval()) {
    case_source random(static_cast<std::uint64_t>(seed));
    ASSERT_EQ(first_fault(any_product(random, 150), GetParam()), "") << "seed " << seed;
  }
}

}  // namespace
}  // namespace tilepack::test

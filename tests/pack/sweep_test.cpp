// Generated code against the reference and the footprint, over many shapes.
#include <cstdint>

#include "tests/support/check_pack.hpp"
#include "tests/support/each_isa.hpp"
#include "tests/support/random_case.hpp"

namespace tilepack::test {
namespace {

constexpr dim largest_swept = 70;

// Each shape once in one dense panel, where every tail meets a guard page, and once in a random
// layout.
void sweep(unsigned deferred, isa level) {
  case_source random(deferred);
  const int interval = sampling_interval();
  for (const data_type type : {data_type::s8, data_type::bf16, data_type::f32}) {
    for (const source_order order : {source_order::k_by_n, source_order::n_by_k}) {
      for (dim k = 0; k <= largest_swept; ++k) {
        for (dim n = 0; n <= largest_swept; ++n) {
          if (!random.one_in(interval)) continue;
          const transform_desc plain = plain_desc(k, n, type, order);
          ASSERT_EQ(first_fault({plain, deferred}, level), "");
          ASSERT_EQ(first_fault({random.with_layout(plain), deferred}, level), "");
        }
      }
    }
  }
}

void run_random_cases(int cases_in_full, dim largest_extent, isa level) {
  for (int seed = 0; seed < cases_in_full; seed += sampling_interval()) {
    const pack_case call = case_source(static_cast<std::uint64_t>(seed)).any_case(largest_extent);
    ASSERT_EQ(first_fault(call, level), "") << "seed " << seed;
  }
}

TILEPACK_EACH_ISA(Sweep);

TEST_P(Sweep, EveryConstantShapeUpTo70) { sweep(0, GetParam()); }
TEST_P(Sweep, EveryRunTimeShapeUpTo70) { sweep(defer_all, GetParam()); }
TEST_P(Sweep, RandomSmallCases) { run_random_cases(30000, 90, GetParam()); }
TEST_P(Sweep, RandomLargeCases) { run_random_cases(2400, 600, GetParam()); }

}  // namespace
}  // namespace tilepack::test

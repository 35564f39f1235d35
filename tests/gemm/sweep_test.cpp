// Multiplications against the reference and guard pages, over many shapes.
#include <cstdint>
#include <utility>

#include "tests/support/check_product.hpp"
#include "tests/support/each_multiply_isa.hpp"

namespace tilepack::test {
namespace {

constexpr std::array<std::pair<data_type, data_type>, 9> input_types{{
    {data_type::f32, data_type::f32},
    {data_type::bf16, data_type::bf16},
    {data_type::f16, data_type::f16},
    {data_type::f32, data_type::bf16},
    {data_type::f32, data_type::f16},
    {data_type::u8, data_type::s8},
    {data_type::u8, data_type::u8},
    {data_type::s8, data_type::s8},
    {data_type::s8, data_type::u8},
}};

void run_random_products(int cases_in_full, dim largest_extent, isa ceiling) {
  for (int seed = 0; seed < cases_in_full; seed += sampling_interval()) {
    case_source random(static_cast<std::uint64_t>(seed));
    ASSERT_EQ(first_fault(any_product(random, largest_extent), ceiling), "") << "seed " << seed;
  }
}

TILEPACK_EACH_MULTIPLY_ISA(MultiplySweep);

TEST_P(MultiplySweep, EveryTailOfEachExtent) {
  case_source random(1);
  for (const auto& [a, b] : input_types) {
    for (dim extent = 0; extent <= 135; ++extent) {
      if (!random.one_in(sampling_interval())) continue;
      for (const gemm_desc& desc :
           {plain_product(extent, 17, 5, a, b), plain_product(7, extent, 5, a, b),
            plain_product(7, 17, extent, a, b)}) {
        ASSERT_EQ(first_fault(product_case{desc}, GetParam()), "");
      }
    }
  }
}

// These run several strips at once, and then a short one.
TEST_P(MultiplySweep, FewRowsByManyStrips) {
  for (const auto& [a, b] : input_types) {
    for (dim m = 1; m <= 3; ++m) {
      for (const dim n : {48, 359}) {
        product_case call{plain_product(m, n, 21, a, b)};
        call.desc.b.panel_width = 16 * (m + 1);
        for (const bool deferred : {false, true}) {
          call.deferred = deferred;
          ASSERT_EQ(first_fault(call, GetParam()), "");
        }
      }
    }
  }
}

TEST_P(MultiplySweep, RandomSmallProducts) { run_random_products(4800, 36, GetParam()); }
TEST_P(MultiplySweep, RandomLargerProducts) { run_random_products(480, 150, GetParam()); }

TEST_P(MultiplySweep, RightKernelsPassTheVerifyOption) {
  for (int seed = 0; seed < 240; seed += sampling_interval()) {
    case_source random(static_cast<std::uint64_t>(seed));
    const product_case call = any_product(random, 20);
    EXPECT_NO_THROW(create(call, {.max_isa = GetParam(), .verify = true})) << call;
  }
}

// Large enough for several tasks, and on the simulator's small caches for several passes.
TEST_P(MultiplySweep, APoolOfThreadsGivesTheSameResult) {
  if (GetParam() == isa::reference) GTEST_SKIP() << "the reference runs on the calling thread";
  for (int seed = 0; seed < (is_simulated() ? 24 : 120); seed += sampling_interval()) {
    case_source random(static_cast<std::uint64_t>(seed));
    product_case call = any_product(random, 20);
    gemm_desc& desc = call.desc;
    desc = {random.one_of<dim>({1, 5, 40}),
            random.between(100, 200),
            0,
            desc.a_type,
            {.type = desc.b.type, .panel_width = 32, .scales = desc.b.scales},
            desc.c_type,
            automatic,
            automatic,
            desc.accumulate,
            desc.output,
            desc.quantize_a};
    desc.k = (is_simulated() ? 9000 : 24000) / (desc.m + 8);
    if (call.plain_b) call.plain_b->ld = automatic;
    call.range = {};
    call.workers = random.between(2, 7);
    ASSERT_EQ(first_fault(call, GetParam()), "") << "seed " << seed;
  }
}

// Wide enough for A to be copied, and deep and tall enough for several blocks on a real CPU.
TEST_P(MultiplySweep, SeveralBlocksOfEachExtent) {
  if (GetParam() == isa::reference) GTEST_SKIP() << "the reference has no blocks";
  const dim m = is_simulated() ? 7 : 300;
  for (const auto& [a, b] : input_types) {
    if (sampling_interval() > 1 && a != b) continue;
    const dim deep = element_bits(a) == 8 ? 4200 : 2100;
    const dim k = is_simulated() ? 70 : deep;
    product_case wide{plain_product(7, 270, k, a, b)};
    wide.desc.lda = 4200;
    wide.desc.b.panel_width = 32;
    ASSERT_EQ(first_fault(wide, GetParam()), "");
    if (a == data_type::f32) {
      wide.desc.b.panel_width = 80;  // which has shallower blocks
      ASSERT_EQ(first_fault(wide, GetParam()), "");
    }
    product_case batch{plain_product(9, 20, 37, a, b)};
    batch.batch_size = 40;
    batch.desc.output.clamp = true;
    batch.deferred = true;
    ASSERT_EQ(first_fault(batch, GetParam()), "");
    product_case tall{plain_product(m, 2100, 2, a, b)};
    tall.desc.output.clamp = true;
    if (sampling_interval() == 1) {
      ASSERT_EQ(first_fault(tall, GetParam()), "");
    }
  }
}

}  // namespace
}  // namespace tilepack::test

#include <gmock/gmock.h>

#include <cstdint>
#include <string>
#include <tilepack/text.hpp>

#include "jit/pack/generator.hpp"
#include "src/pack/plan/planner.hpp"
#include "tests/support/each_isa.hpp"
#include "tests/support/random_case.hpp"

namespace tilepack::test {
namespace {

constexpr std::size_t most_code_bytes = 16 << 10;

TILEPACK_EACH_ISA(KernelCode);

TEST_P(KernelCode, StaysSmallForRunTimeShapesOfEveryFoldedWidth) {
  for (const source_order order : {source_order::k_by_n, source_order::n_by_k}) {
    for (const char* fields :
         {"src.type=s8", "src.type=bf16", "src.type=f32", "src.type=u8 dst.type=s8",
          "src.type=s8 column_sums=true", "src.type=u8 dst.type=s8 column_sums=true"}) {
      for (dim width = 1; width <= 72; ++width) {
        transform_desc desc =
            parse_transform_desc(std::string("k=at_run_time n=at_run_time ") + fields);
        desc.src.order = order;
        desc.dst.panel_width = width;
        const kernel_info kernel = make(desc).inspect();
        EXPECT_LE(kernel.code.size(), most_code_bytes) << desc;
      }
    }
  }
}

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

TEST_P(KernelCode, StaysSmallWithTheCostliestRowsInEveryTail) {
  const transform_desc desc = parse_transform_desc(
      "k=319 n=125 src.type=f4_e2m1 src.order=n_by_k src.ld=320 dst.type=f32 dst.panel_width=63 "
      "scales.type=f8_e8m0 scales.k=1 zero_points.type=f16 zero_points.k=1");
  EXPECT_LE(make(desc).inspect().code.size(), most_code_bytes);
}

TEST_P(KernelCode, StaysSmallWithTheCostliestStagesOnEveryRoute) {
  for (const char* fields :
       {"src.type=f16 src.order=n_by_k dst.type=f8_e5m2",
        "src.type=f16 src.order=n_by_k dst.type=f8_e4m3 scales.type=f8_e4m3 scales.k=1",
        "src.type=u8 src.order=n_by_k dst.type=s8 column_sums=true",
        "src.type=s4 dst.type=s8 scales.type=f8_e4m3 scales.k=24 scales.n=1 scales.transposed=true",
        "src.type=u4 dst.type=s8 zero_points.type=f16 zero_points.k=1 zero_points.n=24"}) {
    const transform_desc desc =
        parse_transform_desc(std::string("k=at_run_time n=at_run_time ") + fields);
    EXPECT_LE(make(desc).inspect().code.size(), most_code_bytes) << desc;
  }
}

TEST(KernelLimit, RefusesCodeThatOutgrowsEvenTheAssembler) {
  const packing::valid_desc valid = packing::validate(plain_desc(at_run_time, at_run_time));
  const packing::general_kernel kernel = packing::general_kernel_for(valid, isa::avx2);
  packing::pack_plan plan =
      packing::plan_general(kernel, packing::routing_for(cpu::host(), kernel));
  EXPECT_TRUE(jit::generate_within(plan, most_code_bytes));
  EXPECT_FALSE(jit::generate_within(plan, 64));
  const packing::pass repeated = plan.passes.front();
  plan.passes.resize(2000, repeated);
  EXPECT_FALSE(jit::generate_within(plan, SIZE_MAX));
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

TEST_P(KernelCode, StaysSmallWithSumsAndLongStrides) {
  for (const source_order order : both_orders) {
    for (const dim width : {31, 63, 127, 128, 159}) {
      for (dim k = 3; k < 2700; k += k < 140 ? 4 : 628) {
        transform_desc desc = summed_desc(k, 2 * width - 1, data_type::s8, order);
        desc.src.ld = 5000;  // long strides make long instructions
        desc.dst.ld = 500;
        desc.dst.panel_width = width;
        ASSERT_LE(make(desc).inspect().code.size(), most_code_bytes) << desc;
      }
    }
  }
}

TEST_P(KernelCode, StaysSmallWithSumsForRunTimeShapes) {
  for (const source_order order : both_orders) {
    for (const dim width : {8, 16, 24, 32, 40, 48, 56, 64, 65}) {
      transform_desc desc = summed_desc(at_run_time, at_run_time, data_type::s8, order);
      desc.dst.panel_width = width;
      EXPECT_LE(make(desc).inspect().code.size(), most_code_bytes) << desc;
    }
  }
}

}  // namespace
}  // namespace tilepack::test

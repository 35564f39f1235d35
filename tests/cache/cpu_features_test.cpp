// What runs on simulated CPUs that have only some of a level's features, and the reason given.
#include <gmock/gmock.h>

#include <string>

#include "tests/simulator/observe.hpp"
#include "tests/support/pack_case.hpp"

namespace tilepack::test {
namespace {

using cpu::feature;

constexpr cpu::feature_set haswell = cpu::allowed_by(isa::avx2);
constexpr cpu::feature_set alder_lake{haswell, feature::avx_vnni};
constexpr cpu::feature_set skylake_x{haswell, cpu::avx512_core};
constexpr cpu::feature_set cascade_lake{skylake_x, feature::avx512_vnni};
constexpr cpu::feature_set cooper_lake{cascade_lake, feature::avx512_bf16};
constexpr cpu::feature_set ice_lake{cascade_lake, feature::avx512vbmi};
constexpr cpu::feature_set every_feature = cpu::allowed_by(isa::amx);

// "LEVEL: REASON". The kernels run in the self-check, where one that the CPU lacks faults.
template <class Object, class Desc>
std::string choice_on(cpu::feature_set features, isa ceiling, const Desc& desc) {
  const simulator::missing_features lacking(every_feature.without(features));
  cache::clear();
  std::string choice;
  const simulator::observation seen = simulator::observe(ceiling, [&] {
    const Object made(desc, {.max_isa = ceiling, .verify = true});
    choice = to_string(made.selected_isa()) + ": " + made.why_no_better_isa();
  });
  EXPECT_EQ(seen.fault, "") << choice;
  EXPECT_EQ(seen.kernel_calls == 0, choice.starts_with("reference")) << choice;
  return choice;
}

std::string packing_on(cpu::feature_set features, isa ceiling = isa::best) {
  return choice_on<transform>(features, ceiling, plain_desc(8, 40, data_type::s8));
}

std::string multiplying_on(cpu::feature_set features, data_type type, isa ceiling = isa::best) {
  const data_type a = type == data_type::s8 ? data_type::u8 : type;
  return choice_on<gemm>(features, ceiling, gemm_desc{32, 32, 64, a, {type}, data_type::f32});
}

std::string nothing_above(const std::string& level) {
  return "the CPU or the operating system offers nothing above " + level;
}

TEST(CpuFeatures, CooperLakeMultipliesInBf16ButPacksWithoutVbmi) {
  EXPECT_EQ(multiplying_on(cooper_lake, data_type::bf16),
            "avx512_bf16: " + nothing_above("avx512_bf16"));
  EXPECT_EQ(packing_on(cooper_lake), "avx512: the CPU lacks AVX512-VBMI");
}

TEST(CpuFeatures, ACeilingOfAvx512AllowsAvxVnni) {
  EXPECT_THAT(multiplying_on(alder_lake, data_type::s8, isa::avx512),
              testing::StartsWith("avx2_vnni: "));
  EXPECT_EQ(multiplying_on(every_feature, data_type::s8, isa::avx512),
            "avx2_vnni: options.max_isa is avx512");
  EXPECT_EQ(multiplying_on(cascade_lake, data_type::s8, isa::avx512),
            "avx512: options.max_isa is avx512");
}

TEST(CpuFeatures, ACeilingIsNoPromiseOfItsFeatures) {
  EXPECT_THAT(multiplying_on(cascade_lake, data_type::s8, isa::avx2_vnni),
              testing::StartsWith("avx2: options.max_isa is avx2_vnni"));
}

TEST(CpuFeatures, TheReasonIsTheCpuUnlessACeilingHoldsItBack) {
  EXPECT_EQ(packing_on(every_feature), "avx512_bf16: ");
  EXPECT_EQ(packing_on(every_feature, isa::avx2), "avx2: options.max_isa is avx2");
  EXPECT_EQ(packing_on(haswell, isa::avx512), "avx2: " + nothing_above("avx2"));
  EXPECT_EQ(packing_on(ice_lake), "avx512: " + nothing_above("avx512_vnni"));
  EXPECT_EQ(multiplying_on(skylake_x, data_type::f32), "avx512: ");
  EXPECT_EQ(multiplying_on(skylake_x, data_type::s8), "avx512: " + nothing_above("avx512"));
}

TEST(CpuFeatures, WithoutFmaOnlyPackingHasKernels) {
  const cpu::feature_set no_fma = haswell.without(feature::fma);
  EXPECT_EQ(packing_on(no_fma), "avx2: " + nothing_above("avx2"));
  EXPECT_EQ(multiplying_on(no_fma, data_type::f32), "reference: the CPU lacks FMA");
}

TEST(CpuFeatures, WithoutF16cNothingHas) {
  const cpu::feature_set no_f16c = every_feature.without(feature::f16c);
  const std::string expected = "reference: the CPU or the operating system lacks AVX2 or F16C";
  EXPECT_EQ(packing_on(no_f16c), expected);
  EXPECT_EQ(multiplying_on(no_f16c, data_type::f32), expected);
}

}  // namespace
}  // namespace tilepack::test

// What the presets refuse.
#include <gmock/gmock.h>

#include <tilepack/presets.hpp>

#include "tests/support/refusal.hpp"

namespace tilepack::test {
namespace {

using namespace presets;
using enum data_type;
using testing::StartsWith;

void expect_refused(const char* start, transform_desc (*call)(),
                    status why = status::invalid_argument) {
  EXPECT_THAT(refusal(call, why), StartsWith(start));
}

TEST(PresetArguments, TypesThatTheEngineLacksAreRefused) {
  expect_refused("type is s4, but for SGLang must be one of bf16, f16, f8_e4m3, s8",
                 [] { return sglang_weights(s4, 32, 32); });
  expect_refused("type is u4,", [] { return onednn_weights("BA16a16b4a", u4, 8, 8); });
  expect_refused("type is f32,", [] { return pytorch_attention_keys(f32, 8, 8); });
  expect_refused("type is s8,", [] { return pytorch_attention_values(s8, 8, 8); });
  expect_refused("type is f16,", [] { return vllm_amx_keys(f16, 32, 32); });
  expect_refused(
      "type is u8,", [] { return mlas_amx_weights(u8, 8, 8); }, status::unsupported);
  expect_refused("type is bf16,", [] { return mlas_amx_weights(bf16, 8, 8); });
  expect_refused("type is s8,", [] { return opencv_swizzled_weights(s8, 8, 8, 8); });
  expect_refused("type is s4,", [] { return acl_reshaped_rhs(s4, 8, 8, {4, 4, 1, true}); });
}

TEST(PresetArguments, ExtentsAreRefusedByTheirOwnNames) {
  expect_refused("n is 48, but for SGLang must be a multiple of 32",
                 [] { return sglang_weights(s8, 32, 48); });
  expect_refused("n is 24,", [] { return sglang_weights(bf16, 32, 24); });
  expect_refused("k is 48,", [] { return sglang_weights(bf16, 48, 32); });
  expect_refused("block_size is 16,", [] { return vllm_amx_keys(bf16, 16, 32); });
  expect_refused("head_size is 80,", [] { return vllm_amx_values(bf16, 32, 80); });
  expect_refused("block_size is -32,", [] { return vllm_amx_values(bf16, -32, 32); });
  expect_refused("tokens is -1,", [] { return pytorch_attention_keys(bf16, -1, 8); });
  expect_refused("head_size is -3,", [] { return pytorch_attention_values(bf16, 8, -3); });
  expect_refused("filters is -1,", [] { return opencv_swizzled_weights(f32, -1, 8, 8); });
  expect_refused("filter_size is -1,", [] { return opencv_swizzled_weights(f32, 8, -1, 8); });
}

TEST(PresetArguments, TheDescriptorIsValidatedToo) {
  expect_refused("k is -1,", [] { return mlas_amx_weights(s8, -1, 8); });
  expect_refused("src.ld is 7,", [] { return pytorch_attention_keys(bf16, 8, 8, 7); });
  expect_refused(
      "k is 1099511627776, n is 1099511627776",
      [] { return fbgemm_weights(fbgemm_kernel::avx2, dim{1} << 40, dim{1} << 40); },
      status::too_large);
}

TEST(PresetArguments, UnknownBlockingsAreRefused) {
  expect_refused("tag is 'BA16a24b',", [] { return onednn_weights("BA16a24b", f32, 8, 8); });
  expect_refused("tag is 'BA16a16b1a',", [] { return onednn_weights("BA16a16b1a", f32, 8, 8); });
  expect_refused("tag is '',", [] { return onednn_weights("", f32, 8, 8); });
  expect_refused("kv_split is -1,", [] { return pytorch_attention_keys(bf16, 8, 8, 8, -1); });
  expect_refused("kernel is 3,", [] { return fbgemm_weights(fbgemm_kernel{3}, 8, 8); });
  expect_refused("swizzle_factor is 4,", [] { return opencv_swizzled_weights(f32, 8, 8, 4); });
}

TEST(PresetArguments, AclBlocksAreRefusedWithTheReason) {
  const auto refused = [](const acl_rhs_info& info, status why = status::invalid_argument) {
    return refusal([&] { acl_reshaped_rhs(f32, 8, 8, info); }, why);
  };
  EXPECT_THAT(refused({4, 3, 2, true, false}, status::unsupported), StartsWith("k0 is 3,"));
  EXPECT_THAT(refused({4, 3, 2, false, true}, status::unsupported), StartsWith("k0 is 3,"));
  EXPECT_THAT(refused({4, 4, 2, false, false}, status::unsupported),
              StartsWith("transpose and interleave are both false,"));
  EXPECT_THAT(refused({5, 4, 2, true, false}), StartsWith("n0 is 5,"));
  EXPECT_THAT(refused({4, 32, 2, false, true}), StartsWith("k0 is 32,"));
  EXPECT_THAT(refused({4, 1, 2, true, false}), StartsWith("k0 is 1,"));
  EXPECT_THAT(refused({4, 4, 0, true, false}), StartsWith("h0 is 0,"));
  EXPECT_THAT(refused({4, 4, 1025, true, true}), StartsWith("h0 is 1025,"));
  EXPECT_THAT(refused({4, 4, dim{1} << 62, true, false}), StartsWith("h0 is "));
  EXPECT_EQ(refused({4, 4, 1024, true, true}), "(accepted)");
  EXPECT_EQ(refused({4, 4, 1025, true, false}), "(accepted)");
}

}  // namespace
}  // namespace tilepack::test

// The code that the manual shows, in its surroundings, and a call of each preset that it lists.
// .dev/check_docs.py finds its lines here.
#include <gmock/gmock.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <tilepack/tilepack.hpp>
#include <vector>

namespace tilepack::test {
namespace {

using testing::Each;
using testing::ElementsAre;

// 0 to 100 over and over, which every type here holds exactly.
template <class Element>
std::vector<Element> counting(dim count) {
  std::vector<Element> values(static_cast<std::size_t>(count));
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<Element>(i % 101);
  return values;
}

template <class Element, class Buffer>
Element element_at(const Buffer& buffer, dim offset) {
  Element value{};
  const auto at = static_cast<std::size_t>(offset);
  EXPECT_LE((at + 1) * sizeof value, buffer.size() * sizeof buffer[0]);
  std::memcpy(&value, reinterpret_cast<const char*>(buffer.data()) + at * sizeof value,
              sizeof value);
  return value;
}

template <class Element>
std::vector<Element> packed_counting(const transform_desc& desc) {
  const transform pack(desc);
  std::vector<Element> packed(pack.padded_bytes() / sizeof(Element));
  pack.execute(counting<Element>(desc.k * desc.n).data(), packed.data());
  return packed;
}

std::uint16_t bf16_bits(float value) {
  return static_cast<std::uint16_t>(std::bit_cast<std::uint32_t>(value) >> 16);
}

TEST(TransformPage, PacksAWeightAndThenInTwoWindows) {
  const dim k = 6;
  const dim n = 70;
  const auto weights = counting<std::uint16_t>(n * k);
  const std::size_t weights_bytes = weights.size() * 2;

  const transform pack({.k = k,
                        .n = n,
                        .src = {.type = data_type::bf16, .order = source_order::n_by_k},
                        .dst = {.type = data_type::bf16, .panel_width = 32}});
  std::vector<std::byte> packed(pack.required_bytes());
  pack.execute(weights.data(), weights_bytes, packed.data(), packed.size());

  EXPECT_EQ(element_at<std::uint16_t>(packed, 32 * k + (2 * 32 + 2 + 1)), weights[33 * k + 3]);
  const std::vector<std::byte> at_once = packed;
  std::fill(packed.begin(), packed.end(), std::byte{});

  pack.execute({.src = weights.data(), .dst = packed.data(), .window = {.n_end = 32}});
  pack.execute({.src = weights.data(), .dst = packed.data(), .window = {.n_begin = 32}});

  EXPECT_EQ(packed, at_once);
}

TEST(TransformPage, TakesAShapeWithTheCall) {
  const std::vector<std::int8_t> src{1, 2, 3, 4, 5, 6};

  const transform pack({at_run_time, at_run_time, {data_type::s8}, {data_type::s8}});
  transform_args args{.src = src.data(), .shape = {.k = 3, .n = 2}};
  std::vector<std::int8_t> packed(pack.required_bytes(args));
  args.dst = packed.data();
  pack.execute(args);

  EXPECT_THAT(packed, ElementsAre(1, 3, 5, 0, 2, 4, 6, 0));
}

TEST(StagesPage, QuantizesAndSumsInOnePass) {
  const std::vector<float> weights{1, 10, 2, 20, 3, 30};
  const std::vector<float> scales{0.5F, 10};
  std::vector<std::int8_t> packed(8);
  std::vector<std::int32_t> sums(2);

  transform_desc desc{/*k=*/3, /*n=*/2, {data_type::f32}, {data_type::s8}};
  desc.scales = block_values{data_type::f32, automatic, 1};  // one for each column
  desc.column_sums = true;
  transform(desc).execute({.src = weights.data(),
                           .dst = packed.data(),
                           .column_sums = sums.data(),
                           .scales = scales.data()});

  EXPECT_THAT(packed, ElementsAre(2, 4, 6, 0, 1, 2, 3, 0));
  EXPECT_THAT(sums, ElementsAre(12, 6));
}

TEST(GemmPage, PacksAndMultiplies) {
  const dim m = 3;
  const dim n = 70;
  const dim k = 5;
  const std::vector<std::uint16_t> a(m * k, bf16_bits(2));
  const std::vector<std::uint16_t> b(k * n, bf16_bits(3));
  std::vector<float> c(m * n);

  const packed_layout layout = gemm::preferred_layout(data_type::bf16, data_type::bf16);
  const transform pack({k, n, {data_type::bf16}, layout});
  std::vector<std::byte> packed_b(pack.required_bytes());
  pack.execute(b.data(), packed_b.data());

  const gemm product({m, n, k, data_type::bf16, layout, data_type::f32});
  std::vector<std::byte> scratch(product.scratch_bytes());
  product.execute(a.data(), packed_b.data(), c.data(), scratch.data());

  EXPECT_THAT(c, Each(k * 2 * 3));
}

TEST(PresetsPage, ConvertsWhilePacking) {
  const dim k = 32;
  const dim n = 48;
  const auto weights = counting<float>(n * k);

  transform_desc desc = presets::sglang_weights(data_type::bf16, k, n);
  desc.src.type = data_type::f32;  // any field may be changed: this converts while packing
  const transform pack(desc);
  std::vector<std::byte> packed(pack.padded_bytes());
  pack.execute(weights.data(), packed.data());

  // Rows 2 and 3 of the last panel, which is narrowed to 16 columns.
  EXPECT_EQ(element_at<std::uint16_t>(packed, 32 * k + (16 * 2 + 1)),
            bf16_bits(weights[32 * k + 3]));
}

TEST(PresetsPage, OneDnn) {
  const dim k = 5;
  const dim n = 3;

  const auto desc = presets::onednn_weights("BA16a64b4a", data_type::s8, k, n);

  const auto packed = packed_counting<std::int8_t>(desc);
  ASSERT_EQ(packed.size(), 64U * 64);
  EXPECT_EQ(packed[64 * 4 + 2 * 4], 4 * n + 2);
}

TEST(PresetsPage, PyTorch) {
  const dim tokens = 4;
  const dim token_stride = 128;
  const auto cache = counting<std::uint16_t>(tokens * token_stride);
  std::vector<std::uint16_t> packed(2 * tokens * 64);
  const std::uint16_t* head_keys = cache.data();
  const std::uint16_t* head_values = cache.data();
  std::uint16_t* packed_keys = packed.data();
  std::uint16_t* packed_values = packed_keys + tokens * 64;

  // One kernel for every length and stride, called for each head.
  const auto bf16 = data_type::bf16;
  const transform keys(presets::pytorch_attention_keys(bf16, at_run_time, 64, at_run_time));
  keys.execute({head_keys, packed_keys, {.n = tokens, .src_ld = token_stride}});

  const transform values(presets::pytorch_attention_values(bf16, at_run_time, 64));
  values.execute({head_values, packed_values, {.k = tokens}});

  // Element 5 of token 3.
  EXPECT_EQ(packed_keys[(2 * tokens + 3) * 2 + 1], head_keys[3 * token_stride + 5]);
  EXPECT_EQ(packed_values[(64 + 5) * 2 + 1], head_values[3 * 64 + 5]);
}

TEST(PresetsPage, SGLang) {
  const dim in_features = 32;
  const dim out_features = 32;

  const auto desc = presets::sglang_weights(data_type::s8, in_features, out_features);

  const auto packed = packed_counting<std::int8_t>(desc);
  ASSERT_EQ(packed.size(), 32U * (32 + 4));
  EXPECT_EQ(element_at<std::int32_t>(packed, 32 * 32 / 4), 128 * (31 * 32 / 2));
}

TEST(PresetsPage, Vllm) {
  const dim block_size = 32;
  const dim head_size = 64;
  const dim t = 17;
  const auto key = counting<std::uint16_t>(head_size);
  const auto value = counting<std::uint16_t>(head_size);
  std::vector<std::uint16_t> key_block(block_size * head_size);
  std::vector<std::uint16_t> value_block(block_size * head_size);

  const transform store_key(presets::vllm_amx_keys(data_type::bf16, block_size, head_size));
  const transform store_value(presets::vllm_amx_values(data_type::bf16, block_size, head_size));

  // Token t of one head's block.
  store_key.execute({.src = key.data(),
                     .dst = key_block.data(),
                     .window = {.n_begin = t, .n_end = t + 1},
                     .plain_is_window = true});
  store_value.execute({.src = value.data(),
                       .dst = value_block.data(),
                       .window = {.k_begin = t, .k_end = t + 1},
                       .plain_is_window = true});

  EXPECT_EQ(key_block[16 * head_size + ((2 * 16 + 1) * 2 + 1)], key[5]);
  EXPECT_EQ(value_block[(8 * 16 + 5) * 2 + 1], value[5]);
}

TEST(PresetsPage, Mlas) {
  const dim k = 2;
  const dim n = 3;

  const auto desc = presets::mlas_amx_weights(data_type::s8, k, n);

  const auto packed = packed_counting<std::int8_t>(desc);
  ASSERT_EQ(packed.size(), 16U * (4 + 64));
  EXPECT_EQ(element_at<std::int32_t>(packed, 1), 1 + 4);
  EXPECT_EQ(packed[16 * 4 + 4 + 1], 4);
}

TEST(PresetsPage, Fbgemm) {
  const dim k = 5;
  const dim n = 3;

  const auto kernel = presets::fbgemm_kernel::avx512_vnni;
  const auto desc = presets::fbgemm_weights(kernel, k, n, source_order::n_by_k);

  const auto packed = packed_counting<std::int8_t>(desc);
  ASSERT_EQ(packed.size(), 512U * 48);
  EXPECT_EQ(packed[48 * 4 + 2 * 4], 2 * k + 4);
}

TEST(PresetsPage, OpenCv) {
  const dim filters = 5;
  const dim channels = 2;
  const dim height = 3;
  const dim width = 3;

  const dim filter_size = channels * height * width;
  const auto desc = presets::opencv_swizzled_weights(data_type::f32, filters, filter_size, 16);

  const auto packed = packed_counting<float>(desc);
  ASSERT_EQ(packed.size(), 18U * 16);
  EXPECT_EQ(packed[7 * 16 + 4], 4 * 18 + 7);
}

TEST(PresetsPage, ArmComputeLibrary) {
  const dim k = 9;
  const dim n = 7;

  const presets::acl_rhs_info info{.n0 = 4, .k0 = 8, .h0 = 2, .transpose = true};
  const auto desc = presets::acl_reshaped_rhs(data_type::f16, k, n, info);

  const auto packed = packed_counting<std::uint16_t>(desc);
  ASSERT_EQ(packed.size(), 16U * 8);
  EXPECT_EQ(packed[5 * 8 + 3], 3 * n + 5);
}

}  // namespace
}  // namespace tilepack::test

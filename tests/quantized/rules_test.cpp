// The sizes and the text of layouts with scales, and what is refused.
#include <gmock/gmock.h>

#include <array>
#include <string>
#include <vector>

#include <tilepack/tilepack.hpp>

#include "tests/support/refusal.hpp"

namespace tilepack::test {
namespace {

using testing::HasSubstr;

transform_desc described(const std::string& fields) {
  return parse_transform_desc("k=96 n=40 " + fields);
}

TEST(ScaledLayout, SizesCountTheRecords) {
  const transform_desc desc =
      described("src.type=f32 dst.type=s4 dst.panel_width=16 dst.scales.k=32");
  // 768 bytes of elements and three records of 32 make 864, or 14 cache lines.
  EXPECT_EQ(resolve(desc).panel_stride, 2 * 896);
  EXPECT_EQ(element_offset(desc, 9, 17), 2 * 896 + 16 * 8 + 8 + 1);
  EXPECT_EQ(transform::padded_bytes(desc), 3U * 896);
  EXPECT_EQ(transform::required_bytes(desc), 3U * 896 - 8 * 2);
  EXPECT_EQ(transform::source_bytes(inverse(desc)), transform::required_bytes(desc));
  EXPECT_EQ(transform(desc).required_bytes({.window = {32, 64, 0, 16}}), 896U - 32);
}

TEST(ScaledLayout, EveryFieldCountsInEqualityTheHashAndTheText) {
  std::vector<transform_desc> all;
  for (const char* fields :
       {"", "dst.scales.k=32", "dst.scales.k=automatic", "dst.scales.type=bf16",
        "dst.scales.zero_points=true", "dst.scales.k=32 src.format=gguf"}) {
    const transform_desc desc = described(std::string("src.type=s4 ") + fields);
    EXPECT_EQ(parse_transform_desc(to_string(desc)), desc);
    for (const transform_desc& other : all) {
      EXPECT_NE(desc, other);
      EXPECT_NE(std::hash<transform_desc>{}(desc), std::hash<transform_desc>{}(other));
    }
    all.push_back(desc);
  }
}

TEST(ScaledLayout, TheInverseOfAQuantizedSourceGivesDenseF32) {
  const transform_desc desc =
      presets::matmul_nbits_weights(4, 40, 8, {32, data_type::f32, true}, {});
  EXPECT_EQ(inverse(desc),
            parse_transform_desc("k=40 n=8 src.type=f32 src.order=n_by_k dst.type=u4 kind=unpack "
                                 "dst.scales.type=f32 dst.scales.zero_points=true"));
}

TEST(ScaledLayout, RefusalsNameTheField) {
  struct refused {
    std::string fields;
    const char* words;
    status why = status::invalid_argument;
  };
  const std::string floats = "src.type=f32 dst.type=s4 dst.scales.k=32 ";
  const std::string given = "src.type=s4 dst.scales.k=64 ";
  const std::string gguf = "src.order=n_by_k src.format=gguf ";
  const std::string look_up = floats + "kind=look_up ";
  constexpr status unsupported = status::unsupported;
  for (const auto& [fields, words, why] : std::vector<refused>{
           {"src.type=bf16 dst.scales.k=32", "dst.type is bf16", unsupported},
           {"src.type=f32 dst.type=s4 dst.scales.k=48", "dst.scales.k is 48"},
           {"src.type=f32 dst.type=s4 dst.scales.k=at_run_time", "dst.scales.k is -2"},
           {floats + "dst.scales.type=f8_e4m3", "dst.scales.type is f8_e4m3"},
           {"src.type=f32 dst.type=f4_e2m1 dst.scales.zero_points=true", "has its own zero"},
           {"src.type=f32 dst.type=u4 dst.scales.k=32", "both signs"},
           {floats + "dst.k_group=2", "dst.k_group is 2", unsupported},
           {floats + "dst.nibbles=high_first", "dst.nibbles is high_first", unsupported},
           {floats + "dst.k_block=32", "dst.k_block is 32", unsupported},
           {floats + "dst.tail=narrowed", "dst.tail is narrowed", unsupported},
           {floats + "dst.panel_width=16 dst.column_interleave=2", "interleave is 2", unsupported},
           {"src.type=f32 dst.type=s8 dst.scales.k=32 column_sums=true", "column_sums",
            unsupported},
           {floats + "dst.panel_stride=4318", "use 4320 or more"},
           {floats + "dst.panel_stride=4321", "mid-byte"},
           {floats + "kind=convert_packed", "convert_packed", unsupported},
           {floats + "zero_points.type=s4", "scales is not"},
           {floats + "kind=unpack scales.type=f16", "dst holds its own"},
           {given + "kind=unpack", "real values"},
           {given, "scales is not set"},
           {given + "scales.type=bf16", "cannot all hold"},
           {given + "scales.type=f32", "cannot all hold"},
           {given + "scales.type=f16 scales.k=32", "scales.k is 32, but dst.scales.k is 64"},
           {given + "scales.type=f16 zero_points.type=s4", "would be lost"},
           {given + "scales.type=f16 zero_points.type=f16 dst.scales.zero_points=true", "whole",
            unsupported},
           {given + "scales.type=f16 dst.type=s8", "src.type is s4", unsupported},
           {given + "scales.type=f16 dst.type=u4", "no negative values"},
           {given + "scales.type=f16 gather=s32", "gathered", unsupported},
           {gguf + "src.type=s4", "needs dst.scales"},
           {gguf + "src.type=u4 dst.scales.k=32", "s4 for Q4_0"},
           {gguf + "src.type=s4 dst.scales.k=64", "GGUF block's scales.k is 32"},
           {gguf + "src.type=f4_e2m1 dst.scales.k=32", "the source's scales are f8_e8m0"},
           {gguf + "src.type=s4 dst.scales.k=32 src.ld=128", "src.ld"},
           {"src.type=s4 src.format=gguf dst.scales.k=32", "src.order of n_by_k"},
           {"src.type=u4 src.format=awq dst.scales.k=32 scales.type=f16", "needs zero_points"},
           {"src.type=f32 kind=look_up", "needs dst.scales"},
           {look_up, "needs a gather"},
           {look_up + "gather=s32", "n_by_k"},
           {look_up + "gather=s32 src.order=n_by_k", "dst.panel_width"},
       }) {
    const transform_desc desc = described(fields);
    EXPECT_THAT(refusal([&] { return transform(desc); }, why), HasSubstr(words)) << desc;
  }
}

TEST(ScaledLayout, PresetsRefuseShapesThatTheirFormatLacks) {
  EXPECT_THAT(refusal([] { presets::gguf_weights(data_type::s4, 40, 8, {}); }),
              HasSubstr("k is 40"));
  EXPECT_THAT(refusal([] { presets::awq_weights(32, 12, {}, {}); }), HasSubstr("n is 12"));
  EXPECT_THAT(refusal([] { presets::gptq_weights(3, 32, 8, {}, {}); }, status::unsupported),
              HasSubstr("bits is 3"));
  EXPECT_THAT(refusal([] { presets::matmul_nbits_weights(4, at_run_time, 8, {}, {}); }),
              HasSubstr("block_size"));
}

TEST(ScaledLayout, AWindowMayNotCutAScaleGroupThatItWrites) {
  const transform_desc desc = described("src.type=f32 dst.type=s8 dst.scales.k=64");
  const transform packer(desc);
  EXPECT_THAT(refusal([&] { packer.buffer_bytes({.window = {32}}); }), HasSubstr("k_begin is 32"));
  EXPECT_THAT(refusal([&] { packer.buffer_bytes({.window = {0, 80}}); }), HasSubstr("k_end is 80"));
  EXPECT_NE(transform(inverse(desc)).required_bytes({.window = {33, 80}}), 0U);
}

TEST(ScaledLayout, AppendingNeedsAStrideThatKDoesNotMove) {
  transform_desc desc = described("src.type=f32 dst.type=s8 dst.scales.k=32");
  desc.k = at_run_time;
  const transform_args append{.shape = {.k = 64}, .window = {32}, .plain_is_window = true};
  EXPECT_THAT(refusal([&] { transform(desc).buffer_bytes(append); }), HasSubstr("panel_stride"));
}

class ScaledCall : public testing::Test {
 protected:
  std::string refusal_of(const transform_desc& desc, const transform_args& args, status why) {
    std::string message = refusal(
        [&] {
          transform(desc).execute(args, {256, 512, 0, 256, 256, 256});
        },
        why);
    EXPECT_THAT(packed, testing::Each(0));
    return message;
  }

  std::array<std::int32_t, 64> zeros{};
  std::array<std::int32_t, 64> numbers{};
  std::array<char, 512> packed{};
};

TEST_F(ScaledCall, RefusesActOrderAndAMissingGroupIndex) {
  const transform_desc desc = presets::gptq_weights(4, 64, 8, {}, {});
  transform_args args{.src = zeros.data(),
                      .dst = packed.data(),
                      .scales = zeros.data(),
                      .zero_points = zeros.data()};
  EXPECT_THAT(refusal_of(desc, args, status::invalid_buffer), HasSubstr("indices is null"));
  std::fill(numbers.begin() + 31, numbers.end(), 1);
  args.indices = numbers.data();
  EXPECT_THAT(refusal_of(desc, args, status::unsupported), HasSubstr("indices[31]"));
}

TEST_F(ScaledCall, RefusesAZeroPointOutsideTheRangeOfTheElements) {
  const transform_desc desc = parse_transform_desc(
      "k=32 n=8 src.type=s4 dst.scales.zero_points=true scales.type=f16 zero_points.type=s32 "
      "zero_points.n=1");
  numbers[5] = 8;
  const transform_args args{.src = zeros.data(),
                            .dst = packed.data(),
                            .scales = zeros.data(),
                            .zero_points = numbers.data()};
  EXPECT_THAT(refusal_of(desc, args, status::invalid_argument),
              HasSubstr("holds 8 for row 0 of column 5"));
}

TEST_F(ScaledCall, RefusesToLookUpAColumnThatTheMatrixLacks) {
  const transform_desc desc = parse_transform_desc(
      "k=8 n=2 src.type=f32 src.order=n_by_k dst.type=s4 dst.panel_width=16 dst.scales.k=32 "
      "kind=look_up gather=s32");
  numbers[1] = 20;
  const transform_args args{
      .src = zeros.data(), .dst = packed.data(), .indices = numbers.data(), .source_rows = 20};
  EXPECT_THAT(refusal_of(desc, args, status::invalid_argument), HasSubstr("indices[1] is 20"));
}

}  // namespace
}  // namespace tilepack::test

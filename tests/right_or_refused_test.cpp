// A field that is left out, an operand that is not named, or two objects that disagree about a
// layout: each call gives the right result or is refused.
#include <gmock/gmock.h>

#include <array>
#include <bit>
#include <cstdint>
#include <functional>
#include <vector>

#include "tests/support/each_multiply_isa.hpp"
#include "tests/support/refusal.hpp"

namespace tilepack::test {
namespace {

using enum data_type;
using testing::Each;
using testing::ElementsAre;
using testing::StartsWith;

constexpr std::uint16_t one_in_bf16 = 0x3F80;

TILEPACK_EACH_ISA(LeftOut);

TEST_P(LeftOut, ADestinationTypeIsTheSources) {
  transform_desc desc{2, 2, {bf16}};
  const transform packer = make(desc);
  EXPECT_EQ(packer.required_bytes(), 8U);
  EXPECT_EQ(desc, parse_transform_desc("k=2 n=2 src.type=bf16"));
  const std::array<std::uint16_t, 4> src{1, 2, 3, 4};
  std::array<std::uint16_t, 4> dst{};
  run([&] { packer.execute(src.data(), dst.data()); });
  EXPECT_THAT(dst, ElementsAre(1, 3, 2, 4));
}

struct unnamed_operand {
  const char* refusal;
  std::function<void(transform_args&)> set;
};

TEST_P(LeftOut, AStageIsNotSkippedForItsOperand) {
  const float weight = 0.1F;
  const float scale = 0.01F;
  std::int32_t word = 0;
  std::int8_t packed = 77;
  for (const dim k : {dim{1}, at_run_time}) {
    const transform packer = make({k, 1, {f32}, {s8, 1}});
    for (const auto& [words, set] : std::vector<unnamed_operand>{
             {"args.scales is set", [&](auto& args) { args.scales = &scale; }},
             {"args.zero_points is set", [&](auto& args) { args.zero_points = &word; }},
             {"args.indices is set", [&](auto& args) { args.indices = &word; }},
             {"args.column_sums is set", [&](auto& args) { args.column_sums = &word; }}}) {
      transform_args args{&weight, &packed, {.k = 1}};
      set(args);
      EXPECT_THAT(refusal([&] { packer.execute(args, {4, 1}); }), StartsWith(words));
      EXPECT_THAT(refusal([&] { reference::pack(packer.desc(), args); }), StartsWith(words));
      EXPECT_DEATH(packer.execute(args), words);
    }
  }
  EXPECT_EQ(packed, 77);
}

TEST_P(LeftOut, AnUnusedOperandStopsEvenAPlainCopy) {
  const transform packer = make({at_run_time, 1, {f32}, {f32}});
  float value = 1;
  EXPECT_DEATH(packer.execute({.src = &value, .dst = &value, .shape = {.k = 1}, .scales = &value}),
               "args.scales is set");
}

TEST_P(LeftOut, AnAppendThatWouldMoveEarlierElementsIsRefused) {
  struct append {
    const char* layout;
    bool grows_k;
  };
  std::vector<std::uint8_t> memory(1 << 16);
  for (const auto& [layout, grows_k] : std::vector<append>{
           {"k=2 n=at_run_time src.type=f32", false},
           {"k=at_run_time n=8 src.type=f32 dst.panel_width=4", true},
           {"k=2 n=at_run_time src.type=f32 dst.panel_width=4 dst.tail=narrowed", false},
           {"k=at_run_time n=8 src.type=f32 dst.panel_width=4 dst.k_block=4", true},
           {"k=4 n=at_run_time src.type=s8 dst.panel_width=4 column_sums=true sums_at=before_data",
            false}}) {
    const transform packer = make(parse_transform_desc(layout));
    transform_args args{memory.data(), &memory[1 << 15]};
    (grows_k ? args.shape.k : args.shape.n) = 3;
    args.plain_is_window = true;
    run([&] { packer.execute(args, packer.buffer_bytes(args)); });

    (grows_k ? args.window.k_begin : args.window.n_begin) = 2;
    const char* words = "plain_is_window is true and window.";
    EXPECT_THAT(refusal([&] { packer.execute(args, {1 << 15, 1 << 15}); }), StartsWith(words));
    EXPECT_DEATH(packer.execute(args), words);

    args.plain_is_window = false;
    run([&] { packer.execute(args, packer.buffer_bytes(args)); });
  }
}

TEST_P(LeftOut, QuantizingToE5m2SaturatesAndConvertingDoesNot) {
  transform_desc desc{2, 1, {f32}, {f8_e5m2, 1}};
  const std::array<float, 2> large{61440, -1e30F};
  const float one = 1;
  std::array<std::uint8_t, 2> packed{};
  run([&] { make(desc).execute(large.data(), packed.data()); });
  EXPECT_THAT(packed, ElementsAre(0x7C, 0xFC));
  desc.scales.emplace();
  run([&] { make(desc).execute({.src = large.data(), .dst = packed.data(), .scales = &one}); });
  EXPECT_THAT(packed, ElementsAre(0x7B, 0xFB));
}

TEST(SumsAmongElements, NeedALayoutThatSaysSo) {
  for (const sums_place place : {sums_place::after_each_panel, sums_place::before_data}) {
    transform_desc desc{4, 32, {s8}, {.panel_width = 16}, true, 1, place};
    EXPECT_THAT(refusal([&] { transform{desc}; }), StartsWith("sums_at is " + to_string(place)));
    desc.dst = resolve(desc);
    EXPECT_EQ(transform(desc).desc().dst.sums_at, place);
    EXPECT_THAT(refusal([&] { transform({4, 32, {s8}, desc.dst}); }), StartsWith("dst.sums_at is"));
  }
}

TILEPACK_EACH_MULTIPLY_ISA(ProductDefaults);

TEST_P(ProductDefaults, BHasTheTypeOfA) {
  const std::array<std::uint16_t, 2> ones{one_in_bf16, one_in_bf16};
  float c = 0;
  multiply({1, 1, 2, bf16, {}, f32}, {ones.data(), ones.data(), &c});
  EXPECT_EQ(c, 2);
  EXPECT_EQ(matmul({1, 1, 2, bf16, {}, f32}).sizes().b_bytes, 4U);
}

TEST_P(ProductDefaults, SumsAmongTheElementsAreNotMultiplied) {
  const std::vector<std::int8_t> threes(std::size_t{4} * 32, 3);
  const std::array<std::int8_t, 4> ones{1, 1, 1, 1};
  for (const sums_place place : {sums_place::after_each_panel, sums_place::before_data}) {
    const transform_desc desc{4, 32, {s8}, {.panel_width = 16, .sums_at = place}, true};
    std::vector<std::byte> packed(transform::required_bytes(desc));
    reference::pack(desc, threes.data(), packed.data());
    std::array<std::int32_t, 32> c{};
    multiply({1, 32, 4, s8, desc.dst, s32}, {ones.data(), packed.data(), c.data()});
    EXPECT_THAT(c, Each(12));
  }
}

TEST_P(ProductDefaults, RowsAfterKInItsGroupDoNotMatter) {
  const transform_desc values = presets::vllm_amx_values(bf16, 32, 64);
  std::vector<std::uint16_t> page(transform::required_bytes(values) / 2, 0xFFFF);
  const std::vector<std::uint16_t> ones(64, one_in_bf16);
  reference::pack(
      values,
      {.src = ones.data(), .dst = page.data(), .window = {.k_end = 1}, .plain_is_window = true});
  for (const dim m : {1, 20}) {
    std::vector<float> c(static_cast<std::size_t>(m) * 64);
    multiply({m, 64, 1, bf16, resolve(values), f32}, {ones.data(), page.data(), c.data()});
    EXPECT_THAT(c, Each(1));
  }
}

struct unnamed_output {
  const char* refusal;
  output_operands operands;
};

TEST_P(ProductDefaults, AStepIsNotSkippedForItsOperand) {
  const gemm product({1, 1, 1, u8, {s8}, s32}, {GetParam()});
  std::vector<char> scratch(product.scratch_bytes());
  const std::array<std::uint8_t, 4> a{130};
  const std::array<std::int8_t, 4> b{3};
  const std::int32_t word = 100;
  const float scale = 2;
  std::int32_t c = 77;
  for (const auto& [words, operands] :
       std::vector<unnamed_output>{{"args.output.a_zero_point is set", {.a_zero_point = 128}},
                                   {"args.output.column_sums is set", {.column_sums = &word}},
                                   {"args.output.b_zero_points is set", {.b_zero_points = &word}},
                                   {"args.output.bias is set", {.bias = &word}},
                                   {"args.output.multipliers is set", {.multipliers = &word}},
                                   {"args.output.shifts is set", {.shifts = &word}},
                                   {"args.output.scales is set", {.scales = &scale}},
                                   {"args.output.c_zero_point is set", {.c_zero_point = 1}},
                                   {"args.output.clamp_min is set", {.clamp_min = 0}},
                                   {"args.output.clamp_max is set", {.clamp_max = 6}}}) {
    const gemm_args args{
        .a = a.data(), .b = b.data(), .c = &c, .scratch = scratch.data(), .output = operands};
    EXPECT_THAT(refusal([&] { product.execute(args, product.sizes()); }), StartsWith(words));
    EXPECT_DEATH(product.execute(args), words);
  }
  EXPECT_EQ(c, 77);
}

TEST_P(ProductDefaults, TheShortCallCannotServeAStepWithANumber) {
  const std::array<std::int8_t, 4> one{1};
  std::int32_t c = 0;
  for (const output_stage stage : {output_stage{.a_zero_point = true}, {.clamp = true}}) {
    const matmul product(
        {.m = 1, .n = 1, .k = 1, .a_type = s8, .b = {}, .c_type = s32, .output = stage},
        {GetParam()});
    std::vector<char> scratch(product.scratch_bytes());
    EXPECT_DEATH(product.execute(one.data(), one.data(), &c, scratch.data()),
                 "is true, but this call has no value for that");
  }
}

TEST_P(ProductDefaults, AClampOfAnIntegerNeedsAWholeNumber) {
  const std::array<std::int8_t, 4> one{1};
  std::int32_t c = 0;
  const gemm product(
      {.m = 1, .n = 1, .k = 1, .a_type = s8, .b = {}, .c_type = s32, .output = {.clamp = true}},
      {GetParam()});
  std::vector<char> scratch(product.scratch_bytes());
  const gemm_args args{.a = one.data(),
                       .b = one.data(),
                       .c = &c,
                       .scratch = scratch.data(),
                       .output = {.clamp_min = 0.25, .clamp_max = 0.75}};
  EXPECT_THAT(refusal([&] { product.execute(args, product.sizes()); }),
              testing::HasSubstr("needs a whole number between them"));
}

}  // namespace
}  // namespace tilepack::test

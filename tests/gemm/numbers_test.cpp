// Products with known values, among them inputs on which other libraries have gone wrong.
#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <random>
#include <thread>
#include <vector>

#include "tests/support/check_product.hpp"
#include "tests/support/each_multiply_isa.hpp"

namespace tilepack::test {
namespace {

using testing::Each;
using testing::ElementsAre;

constexpr std::uint16_t bf16_one = 0x3F80;
constexpr std::uint16_t bf16_nan = 0x7FC0;
constexpr std::int32_t least = std::numeric_limits<std::int32_t>::min();
constexpr std::int32_t most = std::numeric_limits<std::int32_t>::max();

template <class Element>
std::vector<Element> packed(const gemm_desc& desc, const std::vector<Element>& plain) {
  const transform_desc b = product_case{desc}.b_desc();
  std::vector<Element> elements(transform::required_bytes(b) / sizeof(Element));
  reference::pack(b, plain.data(), elements.data());
  return elements;
}

// With K = 0 the sums are zero, so a bias feeds any value to the rest of the stage.
gemm_desc stage_alone(std::size_t columns, data_type input, data_type c_type) {
  gemm_desc desc = plain_product(1, static_cast<dim>(columns), 0, input, input);
  desc.c_type = c_type;
  desc.output.bias = input == data_type::f32 ? bias_type::f32 : bias_type::s32;
  return desc;
}

TILEPACK_EACH_MULTIPLY_ISA(Product);

TEST_P(Product, OfSmallMatricesIsWhatArithmeticGives) {
  gemm_desc desc = plain_product(2, 2, 3, data_type::s8, data_type::u8);
  desc.accumulate = true;
  const std::vector<std::int8_t> a{1, -2, 3, -128, 0, 127};
  const auto b = packed<std::uint8_t>(desc, {1, 255, 2, 0, 3, 200});
  std::vector<std::int32_t> c{1000, 0, 0, -1};
  multiply(desc, {a.data(), b.data(), c.data()});
  EXPECT_THAT(c, ElementsAre(1006, 855, 253, -7241));
}

TEST_P(Product, DoesNotTakeTheNextRowIntoItsKTail) {
  const gemm_desc desc = plain_product(32, 16, 33, data_type::bf16, data_type::bf16);
  std::vector<std::uint16_t> a(std::size_t{32} * 33, bf16_nan);
  std::fill_n(a.begin(), 33, bf16_one);
  const auto b = packed(desc, std::vector<std::uint16_t>(std::size_t{33} * 16, bf16_one));
  std::vector<float> c(std::size_t{32} * 16);
  multiply(desc, {a.data(), b.data(), c.data()});
  EXPECT_THAT(std::vector(c.begin(), c.begin() + 16), Each(33));
  EXPECT_TRUE(std::isnan(c[16]));
}

TEST_P(Product, OfNothingLeavesAnAccumulatedCAsItWas) {
  gemm_desc desc = plain_product(1, 2, 0, data_type::f32, data_type::f32);
  desc.accumulate = true;
  std::vector<std::uint32_t> c{0x80000000, 0x7F800001};
  multiply(desc, {nullptr, nullptr, c.data()});
  EXPECT_THAT(c, ElementsAre(0x80000000, 0x7F800001));
}

TEST_P(Product, OfBytesNeverSaturates) {
  const std::vector<std::uint8_t> a(4, 255);
  const std::vector<std::int8_t> b(4, 127);
  std::int32_t c = 0;
  multiply(plain_product(1, 1, 4, data_type::u8, data_type::s8), {a.data(), b.data(), &c});
  EXPECT_EQ(c, 129540);
}

TEST_P(Product, OfFloatsMeetsTheDocumentedBound) {
  constexpr std::size_t m = 5;
  constexpr std::size_t n = 19;
  constexpr std::size_t k = 701;
  std::mt19937 random(1);
  for (const data_type type : {data_type::f32, data_type::bf16}) {
    // Any sign and fraction, at exponents within 2^-8 and 2^7.
    std::vector<std::uint32_t> bits(m * k + k * n);
    std::vector<std::uint16_t> halves;
    for (std::uint32_t& value : bits) {
      value = (static_cast<std::uint32_t>(random()) & 0x87FFFFFF) + 0x3B800000;
      if (type == data_type::bf16) value &= 0xFFFF0000;
      halves.push_back(static_cast<std::uint16_t>(value >> 16));
    }
    const gemm_desc desc = plain_product(m, n, k, type, type);
    std::vector<float> c(m * n);
    if (type == data_type::f32) {
      multiply(desc, {bits.data(), &bits[m * k], c.data()});
    } else {
      const auto b = packed<std::uint16_t>(desc, {halves.begin() + m * k, halves.end()});
      multiply(desc, {halves.data(), b.data(), c.data()});
    }
    for (std::size_t at = 0; at < m * n; ++at) {
      double exact = 0;
      double size = 0;
      for (std::size_t i = 0; i < k; ++i) {
        const double term = double{std::bit_cast<float>(bits[at / n * k + i])} *
                            std::bit_cast<float>(bits[m * k + i * n + at % n]);
        exact += term;
        size += std::abs(term);
      }
      ASSERT_NEAR(c[at], exact, (k + 2) * 0x1p-23 * size) << type << ", element " << at;
    }
  }
}

TEST_P(Product, TakesZeroPointsOffBothInputs) {
  gemm_desc desc = plain_product(1, 2, 2, data_type::u8, data_type::u8);
  desc.c_type = data_type::f32;
  desc.output = {.a_zero_point = true,
                 .b_zero_points = granularity::per_column,
                 .bias = bias_type::f32,
                 .scales = granularity::per_tensor};
  const std::vector<std::uint8_t> a{10, 20};
  const auto b = packed<std::uint8_t>(desc, {1, 200, 2, 100});
  const std::vector<std::int32_t> sums{3, 300};
  const std::vector<std::int32_t> zero_points{5, 128};
  const std::vector<float> bias{0.25F, 0};
  const float scale = 0.5F;
  std::vector<float> c(2);
  gemm_args args{a.data(), b.data(), c.data()};
  args.output = {3, sums.data(), zero_points.data(), bias.data(), nullptr, nullptr, &scale};
  multiply(desc, args);
  EXPECT_THAT(c, ElementsAre((7 * -4 + 17 * -3) * 0.5F + 0.25F, (7 * 72 + 17 * -28) * 0.5F));

  const std::vector<std::uint8_t> plain_b{1, 200, 2, 100};
  const matmul without_sums(as_matmul(desc, {data_type::u8}),
                            {.max_isa = GetParam(), .verify = true});
  std::vector<char> scratch(without_sums.scratch_bytes());
  std::vector<float> same(2);
  args = {.a = a.data(),
          .b = plain_b.data(),
          .c = same.data(),
          .scratch = scratch.data(),
          .output = args.output};
  args.output.column_sums = nullptr;
  run([&] { without_sums.execute(args); });
  EXPECT_EQ(same, c);
}

// A full native run takes a real layer's shape. The simulator would take minutes over it.
TEST_P(Product, OfAQuantizedConvolutionReadsNoArrayPastItsEnd) {
  const bool whole = sampling_interval() == 1 && !is_simulated() && GetParam() != isa::reference;
  for (const dim m : {130, 1}) {
    const dim extent = whole ? 2000 : 40;
    product_case call{plain_product(m, extent, extent, data_type::u8, data_type::u8)};
    call.desc.b.panel_width = 16;
    call.desc.c_type = data_type::u8;
    call.desc.output = {true, granularity::per_tensor, bias_type::s32, granularity::none,
                        granularity::per_column};
    EXPECT_EQ(first_fault(call, GetParam()), "");
  }
}

TEST_P(Product, IsSharedByThreadsOnRangesOfDifferentShapes) {
  const gemm_desc desc = plain_product(40, 50, 70, data_type::u8, data_type::s8);
  const gemm product(desc, {GetParam()});
  const std::vector<std::uint8_t> a(std::size_t{40} * 70, 2);
  const auto b = packed(desc, std::vector<std::int8_t>(std::size_t{70} * 50, -3));
  std::vector<std::int32_t> c(std::size_t{40} * 50);
  const auto work = [&](const gemm_range& range) {
    std::vector<char> scratch(product.scratch_bytes());
    for (int round = 0; round < 20; ++round) {
      product.execute({a.data(), b.data(), c.data(), scratch.data(), {}, range});
    }
  };
  std::thread other(work, gemm_range{.n_end = 21});
  work({.m_end = 7, .n_begin = 21});
  work({.m_begin = 7, .n_begin = 21});
  other.join();
  EXPECT_THAT(c, Each(-420));
}

TILEPACK_EACH_MULTIPLY_ISA(OutputStage);

TEST_P(OutputStage, RoundsFixedPointAsGemmlowpDoes) {
  // The high half rounds ties upward, and the shift rounds them away from zero.
  const std::vector<std::int32_t> values{3, -3, 6, -6, 10, -10, least, least, most, 1000, -3};
  const std::vector<std::int32_t> multipliers{
      1 << 30, 1 << 30, 1 << 30, 1 << 30, 1 << 30, 1 << 30, least, most, most, 1518500250, 1 << 30};
  const std::vector<std::int32_t> shifts{0, 0, 1, 1, 2, 2, 0, 31, 0, 3, 1};
  gemm_desc desc = stage_alone(values.size(), data_type::u8, data_type::s32);
  desc.output.fixed_point = granularity::per_column;
  std::vector<std::int32_t> c(values.size());
  gemm_args args{nullptr, nullptr, c.data()};
  args.output = {.bias = values.data(), .multipliers = multipliers.data(), .shifts = shifts.data()};
  multiply(desc, args);
  EXPECT_THAT(c, ElementsAre(2, -1, 2, -2, 1, -1, most, -1, most - 1, 88, -1));
}

TEST_P(OutputStage, ShiftsLeftBeforeItMultiplies) {
  const std::vector<std::int32_t> values{1000, -3, 1};
  const std::int32_t half = 1 << 30;
  const std::int32_t shift = -3;
  gemm_desc desc = stage_alone(values.size(), data_type::u8, data_type::s32);
  desc.output.fixed_point = granularity::per_tensor;
  std::vector<std::int32_t> c(values.size());
  gemm_args args{nullptr, nullptr, c.data()};
  args.output = {.bias = values.data(), .multipliers = &half, .shifts = &shift};
  multiply(desc, args);
  EXPECT_THAT(c, ElementsAre(4000, -12, 4));
}

TEST_P(OutputStage, RoundsToBf16ByIeeeRulesInTheBodyAndTheTail) {
  const std::vector<std::uint32_t> values{0x3F808000, 0x3F818000, 0x7F7FFFFF, 0x7F800001,
                                          0x00400000, 0x3F808000, 0x3F818000, 0x7F7FFFFF,
                                          0x7F800001, 0x00400000};
  std::vector<std::uint16_t> c(values.size());
  gemm_args args{nullptr, nullptr, c.data()};
  args.output.bias = values.data();
  multiply(stage_alone(values.size(), data_type::f32, data_type::bf16), args);
  EXPECT_THAT(c, ElementsAre(0x3F80, 0x3F82, 0x7F80, 0x7FC0, 0x0040, 0x3F80, 0x3F82, 0x7F80, 0x7FC0,
                             0x0040));
}

double exact_activation(activation_function function, double x) {
  if (function == activation_function::relu) return std::max(x, 0.0);
  if (function == activation_function::silu) return x / (1 + std::exp(-x));
  if (function == activation_function::gelu_erf) return x * std::erfc(-x / std::numbers::sqrt2) / 2;
  return x * (1 + std::tanh(std::sqrt(2 / M_PI) * (x + 0.044715 * x * x * x))) / 2;
}

TEST_P(OutputStage, ActivationsMeetTheDocumentedBound) {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  std::vector<float> x{infinity, -infinity, NAN};
  const std::uint32_t step =
      is_simulated() ? 500009 : 2003 * static_cast<std::uint32_t>(sampling_interval());
  for (std::uint32_t bits = 0x01800000; bits < 0x7F800000; bits += step) {
    x.insert(x.end(), {std::bit_cast<float>(bits), -std::bit_cast<float>(bits)});
  }
  using enum activation_function;
  for (const activation_function function : {relu, silu, gelu_erf, gelu_tanh}) {
    gemm_desc desc = stage_alone(x.size(), data_type::f32, data_type::f32);
    desc.output.activation = function;
    std::vector<float> c(x.size());
    multiply(desc, {.c = c.data(), .output = {.bias = x.data()}});
    EXPECT_THAT(std::vector(c.begin(), c.begin() + 3), ElementsAre(infinity, 0, testing::IsNan()));
    for (std::size_t i = 3; i < x.size(); ++i) {
      ASSERT_NEAR(c[i], exact_activation(function, x[i]),
                  function == relu ? 0 : 0x1p-21 * std::abs(x[i]))
          << "function " << static_cast<int>(function) << " of " << x[i];
    }
  }
}

// K takes several passes, whose partials must not wait in C.
TEST_P(OutputStage, GatesCInPlace) {
  constexpr std::size_t k = 17000;
  gemm_desc desc = plain_product(2, 3, k, data_type::f32, data_type::f32);
  desc.output = {.activation = activation_function::relu,
                 .row_scales = true,
                 .second = second_matrix::multiply};
  const std::vector<float> ones(3 * k, 1);
  const std::vector<float> row_scales{0.5F, -1};
  std::vector<float> c{1, 2, -3, 4, 5, 6};
  multiply(desc, {.a = ones.data(),
                  .b = ones.data(),
                  .c = c.data(),
                  .output = {.row_scales = row_scales.data(), .second = c.data()}});
  EXPECT_THAT(c, ElementsAre(8500, 17000, -25500, 0, 0, 0));
}

TEST_P(OutputStage, RoundsToEvenAndSaturatesBytes) {
  const std::vector<float> values{0.5F, 1.5F, -2.5F, 118, 1e30F, -1e30F, NAN, -137, 2.5F};
  std::vector<std::int8_t> c(values.size());
  gemm_args args{nullptr, nullptr, c.data()};
  args.output = {.bias = values.data(), .c_zero_point = 10};
  multiply(stage_alone(values.size(), data_type::f32, data_type::s8), args);
  EXPECT_THAT(c, ElementsAre(10, 12, 8, 127, 127, -128, -128, -127, 12));
}

}  // namespace
}  // namespace tilepack::test

// What the bytes of a layout with scales mean. The sweeps hold the kernels to the same bytes.
#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <random>
#include <vector>

#include "src/core/numbers.hpp"
#include "tests/support/each_isa.hpp"
#include "tests/support/elements.hpp"
#include "tests/support/scaled_formula.hpp"

namespace tilepack::test {
namespace {

using enum data_type;
using testing::Each;
using testing::ElementsAre;
using testing::IsNan;

struct weight_format {
  data_type type;
  bool zero_points;
};
constexpr auto weight_formats = std::to_array<weight_format>({{s4, false},
                                                              {s4, true},
                                                              {u4, true},
                                                              {s8, false},
                                                              {s8, true},
                                                              {u8, true},
                                                              {f8_e4m3, false},
                                                              {f8_e5m2, false},
                                                              {f4_e2m1, false}});

// A packed matrix, read by the manual's formula.
struct packed_weights {
  transform_desc desc;
  std::vector<std::uint8_t> bytes;

  float decoded(data_type type, dim offset_bytes, dim offset = 0) {
    return reference::decode(
        row_of(type),
        element_view(&bytes.at(static_cast<std::size_t>(offset_bytes)), type).get(offset));
  }
  float scale(dim k, dim n) {
    return decoded(desc.dst.scales.value_or(group_scales{}).type,
                   scaled_formula(desc).scale_byte(k, n));
  }
  float value(dim k, dim n) {
    const scaled_formula at(desc);
    const bool is_signed = desc.dst.type == s4 || desc.dst.type == s8;
    const float zero_point =
        at.has_zero_points() ? decoded(is_signed ? s8 : u8, at.zero_point_byte(k, n)) : 0;
    return (decoded(desc.dst.type, 0, at.element(k, n)) - zero_point) * scale(k, n);
  }
};

class scaled_values : public each_isa {
 protected:
  static packed_weights pack(const transform_desc& desc, transform_args args) {
    packed_weights packed{desc, std::vector<std::uint8_t>(transform::required_bytes(desc))};
    args.dst = packed.bytes.data();
    make(desc).execute(args);
    return packed;
  }

  // `weights` are columns of `k`, one after another.
  static packed_weights quantize(const std::vector<float>& weights, dim k, data_type type,
                                 const group_scales& scales) {
    return pack({k,
                 std::ssize(weights) / k,
                 {f32, source_order::n_by_k},
                 {.type = type, .panel_width = 16, .scales = scales}},
                {weights.data()});
  }

  static std::vector<float> unpack(const packed_weights& packed) {
    std::vector<float> values(static_cast<std::size_t>(packed.desc.k * packed.desc.n));
    make(inverse(packed.desc))
        .execute(packed.bytes.data(), packed.bytes.size(), values.data(), values.size() * 4);
    return values;
  }

  static std::vector<float> normal_weights(std::size_t count) {
    std::mt19937 random(1);
    std::vector<float> weights(count);
    std::ranges::generate(weights,
                          [&] { return std::normal_distribution<float>(0, 0.1F)(random); });
    return weights;
  }

  // Calls `check(group)` with the real values of the second of three groups, which holds `odd_one`
  // among `others`, in every format. The groups around it must not notice.
  template <class Check>
  static void with_odd_group(float odd_one, float others, data_type scale_type, Check check) {
    for (const auto [type, zero_points] : weight_formats) {
      SCOPED_TRACE(to_string(type) + (zero_points ? " with zero points, " : ", ") +
                   to_string(scale_type));
      std::vector<float> weights = normal_weights(std::size_t{96} * 16);
      const group_scales scales{32, scale_type, zero_points};
      std::vector<float> usual = unpack(quantize(weights, 96, type, scales));
      std::fill_n(weights.begin() + 32, 32, others);
      weights[45] = odd_one;
      std::vector<float> values = unpack(quantize(weights, 96, type, scales));
      check(std::vector<float>(values.begin() + 32, values.begin() + 64));
      for (auto* each : {&usual, &values}) each->erase(each->begin() + 32, each->begin() + 64);
      EXPECT_EQ(values, usual);
    }
  }
};

TILEPACK_SUITE_OVER(ScaledValues, scaled_values, packing_isas());

TEST_P(ScaledValues, RecordsEndEachPanelWithTheFirstGroupLast) {
  transform_desc desc{40, 2, {u4, source_order::n_by_k}, {.type = u4, .panel_width = 2}};
  desc.dst.scales = group_scales{32, f8_e8m0, true};
  desc.scales = block_values{f8_e8m0, 32, 1};
  desc.zero_points = block_values{u8, 32, 1};
  const std::vector<std::uint8_t> elements(40, 0x21);
  const std::array<std::uint8_t, 4> scales{101, 102, 111, 112};
  const std::array<std::uint8_t, 4> zero_points{1, 2, 11, 12};
  const auto packed = pack(
      desc, {.src = elements.data(), .scales = scales.data(), .zero_points = zero_points.data()});
  ASSERT_EQ(packed.bytes.size(), 64U);
  EXPECT_EQ(std::vector(packed.bytes.begin(), packed.bytes.begin() + 40), elements);
  EXPECT_THAT(std::vector(packed.bytes.begin() + 56, packed.bytes.end()),
              ElementsAre(102, 112, 2, 12, 101, 111, 1, 11));
}

TEST_P(ScaledValues, EveryWeightIsWithinHalfAStepAndUnpacksToItsRealValue) {
  constexpr dim k = 75;
  const std::vector<float> weights = normal_weights(k * 19);
  for (const auto [type, zero_points] : weight_formats) {
    for (const group_scales& scales :
         {group_scales{32, f16, zero_points}, group_scales{64, bf16, zero_points},
          group_scales{automatic, f32, zero_points}, group_scales{32, f8_e8m0, zero_points}}) {
      packed_weights packed = quantize(weights, k, type, scales);
      const std::vector<float> values = unpack(packed);
      const data_type_row& row = row_of(type);
      for (std::size_t i = 0; i < weights.size(); ++i) {
        const auto [n, row_k] = std::div(static_cast<dim>(i), k);
        ASSERT_EQ(values[i], packed.value(row_k, n)) << packed.desc;
        float step = std::abs(packed.scale(row_k, n));
        if (!row.is_integer()) {
          const int exponent = std::max(std::ilogb(weights[i] / step), 1 - row.bias());
          step = std::ldexp(step, exponent - row.mantissa_bits);
        }
        ASSERT_LE(std::abs(values[i] - weights[i]), step * 0.5001F) << i << " of " << packed.desc;
      }
    }
  }
}

TEST_P(ScaledValues, TheScaleIsTheLeastThatCoversItsGroup) {
  const auto scale_of = [](float least, float most, data_type type, const group_scales& scales) {
    return quantize({least, most}, 2, type, scales).scale(0, 0);
  };
  EXPECT_EQ(scale_of(-4, 3, s4, {}), 0.5F);
  EXPECT_EQ(scale_of(-3, 4, s4, {}), -0.5F);
  EXPECT_EQ(scale_of(-15, 15, s4, {}), 2);
  EXPECT_EQ(scale_of(-3, 4, s4, {32, f8_e8m0}), 1);
  EXPECT_EQ(scale_of(-64, 1, s8, {}), 0.5F);
  EXPECT_EQ(scale_of(-10, 20, u4, {32, f16, true}), 2);
  EXPECT_EQ(scale_of(10, 30, u4, {32, f16, true}), 2);
  EXPECT_EQ(scale_of(-1, 896, f8_e4m3, {}), 2);
  EXPECT_EQ(scale_of(-7, 1, f4_e2m1, {32, f8_e8m0}), 1);
  EXPECT_EQ(scale_of(-7.01F, 1, f4_e2m1, {32, f8_e8m0}), 2);
  EXPECT_EQ(scale_of(-8.001F, 0, s4, {}), 1 + 0x1p-10F);
  EXPECT_EQ(scale_of(-17 * 0x1p-24F, 0, s4, {}), 3 * 0x1p-24F);
}

TEST_P(ScaledValues, AGroupOfZerosStaysZeros) {
  for (const data_type scale_type : {f32, f16, bf16, f8_e8m0}) {
    with_odd_group(-0.0F, 0, scale_type, [](const auto& group) { EXPECT_THAT(group, Each(0.0F)); });
  }
}

TEST_P(ScaledValues, ANanOrAnInfinityMakesItsWholeGroupNan) {
  for (const data_type scale_type : {f32, f16, bf16, f8_e8m0}) {
    for (const float odd_one : {NAN, -NAN, INFINITY, -INFINITY}) {
      with_odd_group(odd_one, 1, scale_type,
                     [](const auto& group) { EXPECT_THAT(group, Each(IsNan())); });
    }
  }
}

TEST_P(ScaledValues, AScaleTooLargeForItsTypeMakesItsGroupNan) {
  with_odd_group(4e9F, 1, f16, [](const auto& group) { EXPECT_THAT(group, Each(IsNan())); });
  with_odd_group(4e9F, 1, bf16, [](const auto& group) { EXPECT_NEAR(group[13], 4e9F, 1e8F); });
  EXPECT_THAT(unpack(quantize({-8 * 65504.0F}, 1, s4, {})), Each(-8 * 65504.0F));
  EXPECT_THAT(unpack(quantize({-8 * 65505.0F}, 1, s4, {})), Each(IsNan()));
}

TEST_P(ScaledValues, AScaleTooSmallForItsTypeBecomesTheLeastThatItHas) {
  EXPECT_EQ(quantize({-1e-20F}, 1, s4, {}).scale(0, 0), 0x1p-24F);
  EXPECT_EQ(quantize({-1e-39F}, 1, s4, {32, f32}).scale(0, 0), 0x1p-126F);
  with_odd_group(1e-20F, 1e-21F, f16, [](const auto& group) { EXPECT_THAT(group, Each(0.0F)); });
}

TEST_P(ScaledValues, GivenIntegersKeepEveryValueInEitherSignedness) {
  constexpr dim k = 70;
  constexpr dim n = 21;
  std::mt19937 random(2);
  for (const auto& [from, to] :
       {std::pair{s4, s4}, {s4, u4}, {u4, s4}, {u4, u4}, {s8, u8}, {u8, s8}}) {
    transform_desc desc{k, n, {from}, {.type = to, .panel_width = 16, .scales = {{32, f32, true}}}};
    desc.scales = block_values{bf16, 64, 1};
    desc.zero_points = block_values{s32, 32, 1};
    const data_type_row& type = row_of(from);
    std::vector<std::uint8_t> elements(k * n);
    std::vector<std::uint16_t> scales(2 * n);
    std::vector<std::int32_t> zero_points(3 * n);
    std::ranges::generate(elements, [&] { return static_cast<std::uint8_t>(random()); });
    std::ranges::generate(scales,
                          [&] { return static_cast<std::uint16_t>(0x3F00 + random() % 256); });
    std::ranges::generate(zero_points, [&] {
      return static_cast<std::int32_t>(
          type.integer(static_cast<std::uint32_t>(random()) & type.mask()));
    });
    const std::vector<float> values = unpack(
        pack(desc,
             {.src = elements.data(), .scales = scales.data(), .zero_points = zero_points.data()}));
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::int64_t q =
          type.integer(element_view(elements.data(), from).get(static_cast<dim>(i)));
      const auto scale = std::bit_cast<float>(std::uint32_t{scales[i / n / 64 * n + i % n]} << 16);
      ASSERT_EQ(values[i], static_cast<float>(q - zero_points[i / n / 32 * n + i % n]) * scale)
          << desc;
    }
  }
}

TEST_P(ScaledValues, UnsignedElementsThatBecomeSignedCountFromTheirMiddle) {
  const std::uint8_t elements = 0xF0;
  const float scale = 2;
  for (const bool zero_points : {false, true}) {
    transform_desc desc{2, 1, {u4}, {.type = s4, .scales = {{32, f32, zero_points}}}};
    desc.scales = block_values{};
    EXPECT_THAT(unpack(pack(desc, {.src = &elements, .scales = &scale})), ElementsAre(-16, 14));
  }
}

TEST_P(ScaledValues, AnUncheckedZeroPointOutOfRangeMakesItsGroupNan) {
  transform_desc desc{2, 1, {u4}, {.type = u4, .scales = {{32, f32, true}}}};
  desc.scales = block_values{};
  desc.zero_points = block_values{s32};
  const std::uint8_t elements = 0xF0;
  const float scale = 2;
  const std::int32_t zero_point = 16;
  EXPECT_THAT(unpack(pack(desc, {.src = &elements, .scales = &scale, .zero_points = &zero_point})),
              Each(IsNan()));
}

TEST_P(ScaledValues, ALookUpGivesTheColumnsThatItNames) {
  constexpr dim k = 70;
  const packed_weights packed = quantize(normal_weights(k * 40), k, s4, {});
  const std::vector<float> all = unpack(packed);
  transform_desc desc{k, at_run_time, {f32, source_order::n_by_k}, resolve(packed.desc)};
  desc.kind = transform_kind::look_up;
  desc.gather = index_type::s64;
  const std::array<dim, 4> tokens{39, 0, 17, 39};
  std::vector<float> rows(k * tokens.size());
  make(desc).execute(
      {.src = packed.bytes.data(),
       .dst = rows.data(),
       .shape = {.n = 4},
       .indices = tokens.data(),
       .source_rows = 40},
      {.src = packed.bytes.size(), .dst = rows.size() * 4, .indices = sizeof tokens});
  std::vector<float> expected;
  for (const dim token : tokens)
    std::copy_n(all.begin() + token * k, k, std::back_inserter(expected));
  EXPECT_EQ(rows, expected);
}

}  // namespace
}  // namespace tilepack::test

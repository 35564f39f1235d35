// Products with quantized weights, on real numbers and at the ends of their ranges.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <random>
#include <vector>

#include "tests/support/each_multiply_isa.hpp"

namespace tilepack::test {
namespace {

using floats = std::vector<float>;

// A layer that the library quantized, and the values that it then stands for.
struct quantized_layer {
  quantized_layer(const gemm_desc& desc, const floats& weights) : real(weights.size()) {
    const transform_desc packing{desc.k, desc.n, {data_type::f32}, desc.b};
    packed.resize(transform::required_bytes(packing));
    reference::pack(packing, weights.data(), packed.data());
    reference::pack(inverse(packing), packed.data(), real.data());
  }

  std::vector<std::byte> packed;
  floats real;  // K x N
};

gemm_desc layer_desc(dim m, dim n, dim k, data_type a, data_type b, bool quantize_a) {
  gemm_desc desc{m, n, k, a, gemm::preferred_layout(a, b), data_type::f32};
  desc.quantize_a = quantize_a;
  return desc;
}

floats normal_numbers(dim count, std::mt19937& random) {
  floats numbers(static_cast<std::size_t>(count));
  for (float& each : numbers) each = std::normal_distribution<float>()(random);
  return numbers;
}

// Rounds `values` to `type`, and returns them in it.
std::vector<std::byte> narrowed(floats& values, data_type type) {
  const dim count = std::ssize(values);
  std::vector<std::byte> elements(values.size() * sizeof(float));
  reference::pack({1, count, {data_type::f32}, {type, 1}}, values.data(), elements.data());
  reference::pack({1, count, {type}, {data_type::f32}}, elements.data(), values.data());
  return elements;
}

std::pair<double, double> dot_with_bound(const float* row, const float* column, dim ldb, dim k,
                                         bool quantize_a) {
  double exact = 0;
  double bound = 0;
  for (dim first = 0; first < k; first += 32) {
    double a_size = 0;
    double a_sum = 0;
    double b_size = 0;
    double b_sum = 0;
    for (dim i = first; i < std::min(first + 32, k); ++i) {
      const double weight = column[i * ldb];
      exact += row[i] * weight;
      a_size = std::max<double>(a_size, std::abs(row[i]));
      a_sum += std::abs(row[i]);
      b_size = std::max(b_size, std::abs(weight));
      b_sum += std::abs(weight);
    }
    // The largest weight of a group is at most 2^bits scales, so this is the tighter bound.
    bound += static_cast<double>(k + 8) * 0x1p-23 * a_sum * b_size +
             (quantize_a ? a_size / 254 * b_sum : 0);
  }
  return {exact, bound};
}

TILEPACK_EACH_MULTIPLY_ISA(QuantizedProduct);

TEST_P(QuantizedProduct, MeetsTheDocumentedBounds) {
  constexpr dim n = 19;
  constexpr dim k = 203;
  std::mt19937 random(1);
  using enum data_type;
  for (const data_type type : {s4, u4, s8, u8, f4_e2m1, f8_e4m3}) {
    for (const bool quantize_a : {false, true}) {
      if (quantize_a && type == f8_e4m3) continue;
      const dim m = random() % 2 == 0 ? 1 : 7;
      const gemm_desc desc =
          layer_desc(m, n, k, std::array{f32, bf16, f16}.at(random() % 3), type, quantize_a);
      const quantized_layer b(desc, normal_numbers(k * n, random));
      floats a = normal_numbers(m * k, random);
      const std::vector<std::byte> given = narrowed(a, desc.a_type);
      floats c(static_cast<std::size_t>(m * n));
      multiply(desc, {given.data(), b.packed.data(), c.data()});
      for (std::size_t at = 0; at < c.size(); ++at) {
        const auto [exact, bound] =
            dot_with_bound(&a[at / n * k], &b.real[at % n], n, k, quantize_a);
        ASSERT_NEAR(c[at], exact, bound)
            << desc.a_type << " by " << type << ", quantize_a " << quantize_a << ", element " << at;
      }
    }
  }
}

TEST_P(QuantizedProduct, NothingSaturatesAtTheEndsOfTheRanges) {
  constexpr dim k = 256;
  using enum data_type;
  for (const data_type type : {s4, u4, s8, u8}) {
    const int span = (1 << element_bits(type)) - 1;
    const int lowest = type == s4 || type == s8 ? -(span + 1) / 2 : 0;
    for (const auto& [m, has_zero_points] :
         {std::pair{dim{1}, false}, {1, true}, {6, false}, {6, true}}) {
      // The first column is all the least code, less the greatest; the second the reverse.
      gemm_desc desc = layer_desc(m, 2, k, f32, type, true);
      desc.b.scales = group_scales{128, f32, has_zero_points};
      transform_desc packing{k, 2, {f32}, desc.b};
      packing.scales = block_values{f32, automatic, automatic};
      if (has_zero_points) packing.zero_points = block_values{s32, automatic, 1};
      const std::vector<std::int32_t> zero_points{lowest + span, lowest};
      const floats column_values =
          has_zero_points ? floats{static_cast<float>(-span), static_cast<float>(span)}
                          : floats{static_cast<float>(lowest), static_cast<float>(lowest + span)};
      floats weights;
      for (dim i = 0; i < k; ++i)
        weights.insert(weights.end(), column_values.begin(), column_values.end());
      const float one = 1;
      std::vector<std::byte> packed(transform::required_bytes(packing));
      transform(packing, {isa::reference})
          .execute({.src = weights.data(),
                    .dst = packed.data(),
                    .scales = &one,
                    .zero_points = has_zero_points ? zero_points.data() : nullptr});
      for (const float input : {127.0F, -127.0F}) {
        const floats a(static_cast<std::size_t>(m * k), input);
        floats c(static_cast<std::size_t>(m * 2));
        multiply(desc, {a.data(), packed.data(), c.data()});
        for (std::size_t at = 0; at < c.size(); ++at) {
          ASSERT_EQ(c[at], input * k * column_values[at % 2])
              << type << ", m=" << m << ", zero points " << has_zero_points;
        }
      }
    }
  }
}

TEST_P(QuantizedProduct, TakesAGroupThatIsFarLongerThanK) {
  constexpr dim n = 3;
  constexpr dim k = 160;
  std::mt19937 random(1);
  for (const bool quantize_a : {false, true}) {
    gemm_desc desc = layer_desc(1, n, k, data_type::f32, data_type::s4, quantize_a);
    desc.b.scales = group_scales{dim{1} << 31, data_type::f32};
    const quantized_layer b(desc, normal_numbers(k * n, random));
    const floats a = normal_numbers(k, random);
    floats c(n);
    multiply(desc, {a.data(), b.packed.data(), c.data()});
    const auto [exact, bound] = dot_with_bound(a.data(), b.real.data(), n, k, quantize_a);
    EXPECT_NEAR(c[0], exact, quantize_a ? 4 * bound : bound);
  }
}

TEST_P(QuantizedProduct, ANanOrAnInfinityReachesItsOwnRowAndNoOther) {
  constexpr dim m = 8;
  constexpr dim n = 17;
  constexpr dim k = 70;
  std::mt19937 random(2);
  for (const data_type type : {data_type::s4, data_type::u8}) {
    for (const bool quantize_a : {false, true}) {
      const gemm_desc desc = layer_desc(m, n, k, data_type::bf16, type, quantize_a);
      const quantized_layer b(desc, normal_numbers(k * n, random));
      floats a = normal_numbers(m * k, random);
      a[1 * k] = NAN;
      a[3 * k + 69] = std::numeric_limits<float>::infinity();
      a[5 * k + 40] = -std::numeric_limits<float>::infinity();
      std::fill_n(a.begin() + 6 * k, k, 0);
      floats c(m * n);
      multiply(desc, {narrowed(a, desc.a_type).data(), b.packed.data(), c.data()});
      for (std::size_t at = 0; at < c.size(); ++at) {
        const std::size_t row = at / n;
        ASSERT_EQ(std::isfinite(c[at]), row != 1 && row != 3 && row != 5)
            << type << ", row " << row;
        ASSERT_EQ(c[at] == 0, row == 6) << type << ", row " << row;
      }
    }
  }
}

TEST_P(QuantizedProduct, RoundsTinyAndHugeRowsAsWellAsAnyOther) {
  constexpr dim k = 32;
  const gemm_desc desc = layer_desc(2, 1, k, data_type::f32, data_type::s8, true);
  const quantized_layer b(desc, floats(k, 1));
  floats a(k, 1e-33F);
  a.resize(2 * k, 1e33F);
  floats c(2);
  multiply(desc, {a.data(), b.packed.data(), c.data()});
  EXPECT_NEAR(c[0], k * 1e-33F * b.real[0], 1e-37);
  EXPECT_NEAR(c[1], k * 1e33F * b.real[0], 1e29);
}

}  // namespace
}  // namespace tilepack::test

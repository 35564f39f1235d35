// A 1-D convolution of u8 by u8, with zero points, a bias and a scale for each filter. As a product
// it has M = 130, N = 2000 and K = 5 x 400. Each tap is a term of a batch, so the signal's
// overlapping windows are never copied.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <random>
#include <tilepack/tilepack.hpp>
#include <vector>

namespace {

using namespace tilepack;

constexpr dim positions = 130;
constexpr dim filters = 2000;
constexpr dim taps = 5;
constexpr dim channels = 400;  // a multiple of 4, so that each tap starts a group of K
constexpr dim depth = taps * channels;
constexpr std::int32_t signal_zero_point = 126;
constexpr std::int32_t result_zero_point = 100;

template <class T>
std::vector<T> made_up(std::size_t count, int least, int most, T unit = 1) {
  static std::minstd_rand random;
  std::uniform_int_distribution any(least, most);
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<T>(static_cast<T>(any(random)) * unit);
  return values;
}

struct layer {
  // By filter, then tap, then channel.
  std::vector<std::uint8_t> weights = made_up<std::uint8_t>(filters * depth, 0, 255);
  std::vector<std::int32_t> zero_points = made_up<std::int32_t>(filters, 120, 135);
  std::vector<std::int32_t> bias = made_up<std::int32_t>(filters, -50000, 50000);
  std::vector<float> scales = made_up<float>(filters, 10, 20, 1e-5F);
};

// `signal` is by position, then channel; the result by position, then filter.
std::vector<std::uint8_t> convolve(const layer& model, const std::uint8_t* signal) {
  constexpr data_type u8 = data_type::u8;

  // Once for a model. The signal's zero point needs each filter's sum, which packing gives.
  const transform_desc packing{.k = depth,
                               .n = filters,
                               .src = {u8, source_order::n_by_k},
                               .dst = gemm::preferred_layout(u8, u8),
                               .column_sums = true};
  const transform pack(packing);
  std::vector<std::uint8_t> packed(pack.required_bytes());
  std::vector<std::int32_t> sums(filters);
  pack.execute({.src = model.weights.data(), .dst = packed.data(), .column_sums = sums.data()});
  const gemm product({.m = positions,
                      .n = filters,
                      .k = channels,
                      .a_type = u8,
                      .b = resolve(packing),  // a tap keeps the strides of the whole
                      .c_type = u8,
                      .output = {.a_zero_point = true,
                                 .b_zero_points = granularity::per_column,
                                 .bias = bias_type::s32,
                                 .scales = granularity::per_column}});

  // For each signal.
  std::vector<gemm_term> terms(taps);
  for (dim first = 0; gemm_term & term : terms) {
    term = {signal + first, packed.data() + element_offset(packing, first, 0)};
    first += channels;
  }
  std::vector<std::uint8_t> result(positions * filters);
  std::vector<std::byte> scratch(product.scratch_bytes());
  product.execute({.c = result.data(),
                   .scratch = scratch.data(),
                   .batch = terms.data(),
                   .batch_size = taps,
                   .output = {.a_zero_point = signal_zero_point,
                              .column_sums = sums.data(),
                              .b_zero_points = model.zero_points.data(),
                              .bias = model.bias.data(),
                              .scales = model.scales.data(),
                              .c_zero_point = result_zero_point}});
  return result;
}

long by_the_formula(const layer& model, const std::uint8_t* window, std::size_t filter) {
  std::int32_t sum = model.bias[filter];
  for (std::size_t k = 0; k < depth; ++k)
    sum += (window[k] - signal_zero_point) *
           (model.weights[filter * depth + k] - model.zero_points[filter]);
  const long scaled = std::lrint(static_cast<float>(sum) * model.scales[filter]);
  return std::clamp(scaled + result_zero_point, 0L, 255L);
}

}  // namespace

int main() {
  const layer model;
  const auto signal = made_up<std::uint8_t>((positions + taps - 1) * channels, 0, 255);
  const std::vector<std::uint8_t> result = convolve(model, signal.data());

  // A sample that meets every position and every filter.
  for (std::size_t i = 0; i < result.size(); i += 37)
    if (result[i] != by_the_formula(model, &signal[i / filters * channels], i % filters)) return 1;
}

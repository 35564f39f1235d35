#include "src/file/write/loss.hpp"

#include <array>
#include <cmath>
#include <tilepack/text.hpp>

#include "src/file/message.hpp"

namespace tilepack::file {
namespace {

constexpr double max_relative_error = 0.125;
// The error alone would let a few large values hide the loss of all the others.
constexpr double max_zeroed_share = 0.25;

template <typename... Parts>
[[noreturn]] void refuse(const packed_layout& layout, const Parts&... harm) {
  fail("--type ", layout.type, " would ", harm...,
       "; use a wider --type, or copy the tensor with --exclude");
}

// The least magnitude that rounds to infinity.
double overflow_of(data_type type) {
  if (type == data_type::f16) return 65520;
  return type == data_type::bf16 ? 0x1.ffp127 : 0x1p128;
}

// In floats and in lanes, which compilers vectorize. Squares may overflow or vanish.
loss sum_quickly(std::span<const float> before, std::span<const float> after) {
  constexpr std::size_t lanes = 16;
  constexpr std::size_t block = 64 * lanes;
  loss sums;
  for (std::size_t first = 0; first < before.size(); first += block) {
    std::array<float, lanes> values{};
    std::array<float, lanes> errors{};
    const auto add = [&](std::size_t i, std::size_t lane) {
      values[lane] += before[i] * before[i];
      errors[lane] += (after[i] - before[i]) * (after[i] - before[i]);
    };
    if (before.size() - first < block) {
      for (std::size_t i = first; i < before.size(); ++i) add(i, i % lanes);
    } else {
      for (std::size_t i = first; i < first + block; i += lanes) {
        for (std::size_t lane = 0; lane < lanes; ++lane) add(i + lane, lane);
      }
    }
    for (const float each : values) sums.squared_values += each;
    for (const float each : errors) sums.squared_errors += each;
  }
  return sums;
}

loss sum_carefully(std::span<const float> before, std::span<const float> after,
                   const packed_layout& layout, double overflow) {
  for (const float value : before) {
    if (!layout.scales || std::isfinite(value)) continue;
    fail("it holds ", value, ", which --type ", layout.type, " has no scale for; copy the tensor ",
         "with --exclude");
  }
  loss sums;
  for (std::size_t i = 0; i < before.size(); ++i) {
    const double was = before[i];
    const double is = after[i];
    if (!std::isfinite(was)) continue;
    if (!(std::abs(is) < overflow)) refuse(layout, "turn ", was, " into ", is * INFINITY);
    sums.squared_values += was * was;
    sums.squared_errors += (is - was) * (is - was);
  }
  return sums;
}

}  // namespace

loss loss::of(std::span<const float> before, std::span<const float> after,
              const packed_layout& layout, data_type real) {
  const double overflow = overflow_of(layout.scales ? real : data_type::f32);
  loss sums = sum_quickly(before, after);
  // No value is larger than its old one and its error together.
  const double most = std::sqrt(sums.squared_values) + std::sqrt(sums.squared_errors);
  if (!(most > 1e-8 && most < overflow / 2)) sums = sum_carefully(before, after, layout, overflow);
  for (std::size_t i = 0; i < (layout.scales ? 0 : before.size()); ++i) {
    const unsigned is_nonzero = before[i] != 0 ? 1 : 0;
    sums.nonzero += is_nonzero;
    sums.zeroed += is_nonzero & (after[i] == 0 ? 1U : 0U);
  }
  return sums;
}

loss& loss::operator+=(const loss& more) {
  squared_values += more.squared_values;
  squared_errors += more.squared_errors;
  nonzero += more.nonzero;
  zeroed += more.zeroed;
  return *this;
}

double loss::relative_error() const {
  return squared_errors == 0 ? 0 : std::sqrt(squared_errors / squared_values);
}

void loss::check(const packed_layout& layout) const {
  if (layout.scales) return;
  if (static_cast<double>(zeroed) > max_zeroed_share * static_cast<double>(nonzero)) {
    refuse(layout, "make zeros of ", zeroed, " of its ", nonzero,
           " nonzero values, where the limit is ", 100 * max_zeroed_share, "%");
  }
  if (relative_error() > max_relative_error) {
    refuse(layout, "leave a relative error of ", std::ceil(1000 * relative_error()) / 10,
           "%, where the limit is ", 100 * max_relative_error, "%");
  }
}

}  // namespace tilepack::file

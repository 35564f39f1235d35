#include "src/file/write/loss.hpp"

#include <array>
#include <cmath>
#include <cstring>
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

// In floats, whose squares may overflow or vanish. Compilers do not vectorize such sums themselves.
loss sum_quickly(std::span<const float> before, std::span<const float> after) {
  using lanes = float __attribute__((vector_size(16)));
  constexpr std::size_t width = sizeof(lanes) / sizeof(float);
  constexpr std::size_t block = 256;
  loss sums;
  std::size_t first = 0;
  for (; before.size() - first >= block; first += block) {
    std::array<lanes, 2> values{};
    std::array<lanes, 2> errors{};
    for (std::size_t i = first; i < first + block; i += 2 * width) {
      for (std::size_t half = 0; half < 2; ++half) {
        lanes was;
        lanes is;
        std::memcpy(&was, &before[i + half * width], sizeof was);
        std::memcpy(&is, &after[i + half * width], sizeof is);
        values[half] += was * was;
        errors[half] += (is - was) * (is - was);
      }
    }
    const auto total = [](lanes each) { return each[0] + each[1] + each[2] + each[3]; };
    sums.squared_values += total(values[0] + values[1]);
    sums.squared_errors += total(errors[0] + errors[1]);
  }
  for (; first < before.size(); ++first) sums.add(before[first], after[first]);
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
    sums.add(was, is);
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
  const bool floats_suffice = most > 1e-8 && most < overflow / 2;
  if (!floats_suffice) sums = sum_carefully(before, after, layout, overflow);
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

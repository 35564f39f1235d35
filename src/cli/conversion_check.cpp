#include "src/cli/conversion_check.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <tilepack/tilepack.hpp>

#include "src/cli/message.hpp"

namespace tilepack::cli {
namespace {

// Above what rounding to f8_e5m2, the coarsest 8-bit float, does to any normal value.
constexpr double max_relative_error = 0.125;
// The error alone would let a few large values hide the loss of all the others.
constexpr double max_zeroed_share = 0.25;

constexpr std::size_t chunk_elements = 4096;
using chunk = std::array<float, chunk_elements>;

struct value_range {
  float lowest;
  float highest;
};

// Half a step beyond the ends of a type that saturates. The others overflow to infinity.
value_range rounding_range(data_type type) {
  switch (type) {
    case data_type::s8:
      return {-128.5F, 127.5F};
    case data_type::u8:
      return {-0.5F, 255.5F};
    case data_type::s4:
      return {-8.5F, 7.5F};
    case data_type::u4:
      return {-0.5F, 15.5F};
    case data_type::f8_e4m3:
      return {-464, 464};
    case data_type::f4_e2m1:
      return {-7, 7};
    default:
      return {std::numeric_limits<float>::lowest(), std::numeric_limits<float>::max()};
  }
}

// Converts one chunk, and leaves its elements in their order.
transform converter(data_type from, data_type to, const options& kernel_options) {
  return transform({1, dim{chunk_elements}, {from}, {.type = to, .k_group = 1}}, kernel_options);
}

void convert(const transform& kernel, const chunk& from, chunk& to) {
  kernel.execute(from.data(), sizeof from, to.data(), sizeof to);
}

template <typename... Parts>
[[noreturn]] void refuse(const std::string& name, data_type to, const Parts&... harm) {
  fail("tensor ", quote(name), ": --type ", to, " has no scales, and would ", harm...,
       "; use a wider --type, or copy the tensor with --exclude");
}

struct loss {
  double squared_values = 0;
  double squared_errors = 0;
  std::uint64_t nonzero = 0;
  std::uint64_t zeroed = 0;

  void add(double before, double after) {
    squared_values += before * before;
    squared_errors += (after - before) * (after - before);
    nonzero += before != 0 ? 1 : 0;
    zeroed += before != 0 && after == 0 ? 1 : 0;
  }
};

void check_loss(const std::string& name, data_type to, const loss& lost) {
  if (static_cast<double>(lost.zeroed) > max_zeroed_share * static_cast<double>(lost.nonzero)) {
    refuse(name, to, "make zeros of ", lost.zeroed, " of its ", lost.nonzero,
           " nonzero values, where the limit is ", 100 * max_zeroed_share, "%");
  }
  if (lost.squared_errors > max_relative_error * max_relative_error * lost.squared_values) {
    refuse(name, to, "leave a relative error of ",
           std::ceil(1000 * std::sqrt(lost.squared_errors / lost.squared_values)) / 10,
           "%, where the limit is ", 100 * max_relative_error, "%");
  }
}

}  // namespace

void check_conversion(const std::string& name, const aligned_buffer& plain, data_type from,
                      data_type to, const options& kernel_options) {
  if (to == data_type::f32) return;
  const transform read = converter(from, data_type::f32, kernel_options);
  const transform narrow = converter(from, to, kernel_options);
  const transform widen = converter(to, data_type::f32, kernel_options);
  const value_range range = rounding_range(to);
  const auto element_bytes = static_cast<std::size_t>(element_bits(from)) / 8;
  const std::size_t elements = plain.size() / element_bytes;

  loss lost;
  chunk source{};
  chunk narrowed{};
  chunk before{};
  chunk after{};
  for (std::size_t first = 0; first < elements; first += chunk_elements) {
    const std::size_t count = std::min(chunk_elements, elements - first);
    std::memcpy(source.data(), plain.data() + first * element_bytes, count * element_bytes);
    convert(read, source, before);
    convert(narrow, source, narrowed);
    convert(widen, narrowed, after);
    for (std::size_t i = 0; i < count; ++i) {
      if (before[i] >= range.lowest && before[i] <= range.highest && std::isfinite(after[i])) {
        lost.add(before[i], after[i]);
      } else if (before[i] != after[i] && !(std::isnan(before[i]) && std::isnan(after[i]))) {
        refuse(name, to, "turn element ", first + i, " from ", before[i], " into ", after[i]);
      }
    }
  }
  check_loss(name, to, lost);
}

}  // namespace tilepack::cli

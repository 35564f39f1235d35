// Random calls that are valid, and rich in tails and gaps.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <random>
#include <utility>

#include "tests/support/pack_case.hpp"

namespace tilepack::test {

// What a case has beyond moving 32-bit groups. Of two that exclude each other, it gets one.
enum feature : unsigned {
  with_any_group = 1 << 0,
  with_nibbles = 1 << 1,
  with_conversion = 1 << 2,
  with_scaling = 1 << 3,
  with_sums = 1 << 4,
  with_gather = 1 << 5,
  with_append = 1 << 6,  // a window that may cut groups, and may be all of the plain buffer
  with_k_blocks = 1 << 7,
  with_interleave = 1 << 8,
  with_unpack = 1 << 9,
  with_packed_source = 1 << 10,
  with_whole_lines = 1 << 11,  // aligned, and without gaps, so that a large matrix can stream
};

class case_source {
 public:
  // Gives a number whose remainder by `choices` makes the next choice.
  using chooser = std::function<std::uint64_t(std::uint64_t choices)>;

  explicit case_source(chooser choose) : choose_(std::move(choose)) {}
  explicit case_source(std::uint64_t seed)
      : choose_([random = std::mt19937_64(seed)](std::uint64_t) mutable { return random(); }) {}

  // From `low` to `high`, both included. The same on every standard library.
  dim between(dim low, dim high) {
    const auto choices = static_cast<std::uint64_t>(high - low + 1);
    return low + static_cast<dim>(choose_(choices) % choices);
  }
  bool one_in(dim chances) { return between(1, chances) == 1; }

  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[between(0, static_cast<dim>(choices.size()) - 1)];
  }

  // `plain` with random strides, panels, padding and tail.
  transform_desc with_layout(transform_desc plain, unsigned features = 0);
  matrix_window window_of(const transform_desc& desc, unsigned features = 0);

  // `plain` gives the extents, the order and the types, which must suit the features.
  pack_case case_of(const transform_desc& plain, unsigned features);
  pack_case any_case(dim largest_extent, unsigned features = 0);

  // Each feature but `with_whole_lines`, one time in four.
  unsigned any_features();
  pack_case any_staged_case(dim largest_extent) { return any_case(largest_extent, any_features()); }

 private:
  void choose_panels(transform_desc& desc, unsigned features);
  void choose_strides(transform_desc& desc);

  chooser choose_;
};

// A window's edges are multiples of these, or the matrix's ends, so that no written byte is cut.
struct window_steps {
  dim k = 1;
  dim n = 1;
};
window_steps window_steps_of(const transform_desc& desc);

}  // namespace tilepack::test

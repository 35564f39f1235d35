// Random calls that are valid, and rich in tails and gaps.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <random>
#include <utility>

#include "tests/support/pack_case.hpp"

namespace tilepack::test {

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
  transform_desc with_layout(transform_desc plain);
  matrix_window window_of(const transform_desc& desc);
  pack_case any_case(dim largest_extent);

 private:
  chooser choose_;
};

}  // namespace tilepack::test

// Seeded random calls that are valid, and rich in tails and gaps.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>

#include "tests/support/pack_case.hpp"

namespace tilepack::test {

class case_source {
 public:
  explicit case_source(std::uint64_t seed) : random_(seed) {}

  // From `low` to `high`, both included. The same on every standard library.
  dim between(dim low, dim high) {
    return low + static_cast<dim>(random_() % static_cast<std::uint64_t>(high - low + 1));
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
  std::mt19937_64 random_;
};

}  // namespace tilepack::test

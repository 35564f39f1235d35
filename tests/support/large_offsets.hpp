// What the sweeps of large offsets share.
#pragma once

#include <cstdint>

#include "tests/support/each_isa.hpp"
#include "tests/support/random_case.hpp"

namespace tilepack::test {

constexpr dim two_to(int exponent) { return dim{1} << exponent; }

// Whether a sweep takes its next case. Each instruction set gets other ones.
class sampler {
 public:
  explicit sampler(isa level) : random_(static_cast<std::uint64_t>(level)) {}
  bool takes() { return random_.one_in(interval_); }

 private:
  case_source random_;
  int interval_ = sampling_interval();
};

}  // namespace tilepack::test

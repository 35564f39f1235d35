// What a busy thread of a server does: it makes objects, keeps some, runs them and drops them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tests/process/checked_object.hpp"

namespace tilepack::test {

// Each function returns the first fault, or nothing.
class workload {
 public:
  explicit workload(std::uint64_t seed) : random_(seed) {}

  // Each step makes and checks a random object. It then checks an older one, and replaces that.
  std::string advance(int steps);

  std::string check_kept() const;

  // So that a forked child makes other kernels than its parent.
  void diverge() {
    random_ = case_source(~static_cast<std::uint64_t>(random_.between(0, 1 << 30)));
  }

 private:
  std::string step();

  case_source random_;
  std::vector<checked_object> kept_;
};

}  // namespace tilepack::test

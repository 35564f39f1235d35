// How a fuzzer reports a finding that no sanitizer would.
#pragma once

#include <cstdlib>
#include <iostream>

namespace tilepack::fuzz {

// Aborts, which makes libFuzzer save the input, unless `holds`.
template <class... Parts>
void require(bool holds, const Parts&... finding) {
  if (holds) return;
  ((std::cerr << "Finding: ") << ... << finding) << '\n';
  std::abort();
}

}  // namespace tilepack::fuzz

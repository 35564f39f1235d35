// Matches a fault by some of its words.
#pragma once

#include <gtest/gtest.h>

#include <string>

namespace tilepack::simulator {

inline testing::AssertionResult says(const std::string& fault, const std::string& words) {
  if (fault.find(words) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << '"' << fault << "\" lacks \"" << words << '"';
}

}  // namespace tilepack::simulator

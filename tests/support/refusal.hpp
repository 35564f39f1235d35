#pragma once

#include <gtest/gtest.h>

#include <string>

#include <tilepack/error.hpp>

namespace tilepack::test {

// The message of the error that `call` must throw with the status `expected`.
template <class Call>
std::string refusal(const Call& call, status expected = status::invalid_argument) {
  try {
    call();
  } catch (const error& thrown) {
    EXPECT_EQ(thrown.status(), expected) << thrown.what();
    return thrown.what();
  }
  return "(accepted)";
}

}  // namespace tilepack::test

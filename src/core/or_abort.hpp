// Turns an exception into a message and an abort.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <exception>

namespace tilepack {

// For the calls that cannot throw, and must not go on.
template <class Call>
auto or_abort(Call call) noexcept {
  try {
    return call();
  } catch (const std::exception& refusal) {
    static_cast<void>(std::fprintf(stderr, "tilepack: %s\n", refusal.what()));
    std::abort();
  }
}

}  // namespace tilepack

// The one way in which the library may refuse a call.
#pragma once

#include <tilepack/error.hpp>

#include "tests/fuzz/require.hpp"

namespace tilepack::fuzz {

// Any other exception ends the program, as does an `error` that is thrown outside this.
template <class Call>
bool is_accepted(Call call) {
  try {
    call();
    return true;
  } catch (const error& refusal) {
    require(refusal.status() != status::system_failure, refusal.what());
    return false;
  }
}

}  // namespace tilepack::fuzz

// Throws an error whose message is only put together when it is needed.
#pragma once

#include <string>
#include <type_traits>

#include <tilepack/error.hpp>

namespace tilepack {

template <class Part>
std::string as_text(const Part& part) {
  if constexpr (std::is_integral_v<Part>) {
    return std::to_string(part);
  } else {
    return std::string(part);
  }
}

// Parts are numbers and C strings, by value, so that a hot caller can keep its own in registers.
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void refuse(status why, Parts... parts) {
  std::string message;
  ((message += as_text(parts)), ...);
  throw error(why, message);
}

}  // namespace tilepack

#pragma once

#include <stdexcept>

namespace tilepack::simulator {

// Stops a kernel. The interpreter catches it, and adds the instruction and its offset.
class fault : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline constexpr const char* unknown_form = "unknown form of this instruction";

}  // namespace tilepack::simulator

// Carries bytes to and from SIMDe's many vector types.
#pragma once

#include <cstddef>
#include <cstring>

#include "tests/simulator/machine.hpp"

// With native code, the comparison with the hardware would compare the hardware with itself.
#if !defined(SIMDE_NO_NATIVE)
#error "the simulator must be built with SIMDE_NO_NATIVE"
#endif

namespace tilepack::simulator {

// The bytes of a vector from `first` on, as whichever type a SIMDe function takes.
class simde_argument {
 public:
  explicit simde_argument(const vector_value& value, std::size_t first = 0)
      : bytes_(&value[first]) {}

  template <typename Simde>
  operator Simde() const {
    Simde value;
    std::memcpy(&value, bytes_, sizeof value);
    return value;
  }

 private:
  const std::uint8_t* bytes_;
};

template <typename Simde>
void put(vector_value& into, const Simde& value, std::size_t first = 0) {
  std::memcpy(&into[first], &value, sizeof value);
}

}  // namespace tilepack::simulator

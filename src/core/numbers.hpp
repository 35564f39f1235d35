// The value of each type's codes, and the code nearest to a value.
#pragma once

#include <xmmintrin.h>

#include <cstdint>

#include "src/core/data_types.hpp"

namespace tilepack {
inline namespace v1 {
namespace reference {

// While it lives: nearest even, denormals kept, no traps. The caller's modes and flags come back.
class ieee_arithmetic {
 public:
  ieee_arithmetic() noexcept {
    if ((callers_ & ~flags) != default_modes) _mm_setcsr(default_modes);
  }
  ieee_arithmetic(const ieee_arithmetic&) = delete;
  ieee_arithmetic& operator=(const ieee_arithmetic&) = delete;
  ~ieee_arithmetic() { _mm_setcsr(callers_); }

 private:
  static constexpr unsigned default_modes = 0x1F80;
  static constexpr unsigned flags = 0x3F;

  unsigned callers_ = _mm_getcsr();
};

// Both need `ieee_arithmetic`. Only an s32 can be rounded on its way to a float.
float decode(const data_type_row& type, std::uint32_t code) noexcept;
std::uint32_t encode(const data_type_row& type, float value) noexcept;

}  // namespace reference
}  // namespace v1
}  // namespace tilepack

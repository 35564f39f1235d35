// The settings of MXCSR that a caller may have.
#pragma once

#include <gtest/gtest.h>
#include <xmmintrin.h>

#include <array>
#include <functional>

namespace tilepack::test {
namespace mxcsr {

inline constexpr unsigned all_flags = 0x003f;
inline constexpr unsigned denormals_are_zero = 0x0040;
inline constexpr unsigned usual = 0x1f80;  // every exception is masked
inline constexpr unsigned rounding_down = 0x2000;
inline constexpr unsigned rounding_up = 0x4000;
inline constexpr unsigned rounding_to_zero = 0x6000;
inline constexpr unsigned flush_to_zero = 0x8000;

// The usual one first, and the least usual last.
inline constexpr auto modes = std::to_array<unsigned>({
    usual,
    usual | all_flags,
    usual | rounding_down,
    usual | rounding_up,
    usual | rounding_to_zero,
    usual | flush_to_zero,
    usual | denormals_are_zero,
    0,  // every exception traps
    rounding_up | flush_to_zero | denormals_are_zero,
});

}  // namespace mxcsr

// Fails the test if `call` leaves another mode.
inline void call_in_mode(unsigned mode, const std::function<void()>& call) {
  const unsigned before = _mm_getcsr();
  _mm_setcsr(mode);
  call();
  const unsigned after = _mm_getcsr();
  _mm_setcsr(before);
  EXPECT_EQ(after, mode) << "MXCSR has changed";
}

}  // namespace tilepack::test

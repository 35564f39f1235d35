// One form with random operands, in a program that loads every register and stores them all back.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>

#include "tests/simulator/self_tests/forms.hpp"

namespace tilepack::simulator {

// The program's second argument. It has no padding, so it can be compared as bytes.
struct alignas(64) test_state {
  std::array<std::uint8_t, test_memory_bytes> memory;
  std::array<vector_value, 32> vectors;
  std::array<std::uint64_t, 16> general;
  std::array<std::uint64_t, 8> masks;
  std::array<std::uint64_t, 4> flags;     // out: carry, zero, sign, overflow
  std::array<std::uint64_t, 4> compared;  // in: the first two set the flags
};

struct trial {
  std::string name;
  program code;
  std::size_t form_offset;  // where the form's first instruction is
  test_state state;
};

// Visits seeded trials of the forms that need `level`, until `visit` returns false. The avx512
// level repeats the VEX forms, since only it can see what they do to the rest of a zmm register.
void for_each_trial(feature level, int trials_per_width,
                    const std::function<bool(const trial&)>& visit);

}  // namespace tilepack::simulator

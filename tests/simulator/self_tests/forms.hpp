// Every instruction form that the simulator knows, with operands drawn at random.
#pragma once

#include <span>

#include "tests/simulator/machine.hpp"
#include "tests/simulator/self_tests/operand_picker.hpp"

namespace tilepack::simulator {

enum class feature { avx2, bmi2, fma, avx_vnni, avx512, vbmi, avx512_vnni, bf16 };

// Random bits are seldom floats that round, and CPUs may differ in which of three NaNs they keep.
// Extreme floats are not NaNs either, but they and their products are often denormal or overflow.
enum class contents { any_bits, moderate_floats, extreme_floats };

struct form {
  const char* text;
  void (*emit)(assembler& a, operand_picker& o);
  // The operand widths in bits that each encoding has. They are powers of two, or-ed together.
  unsigned plain_bits;  // legacy or VEX
  unsigned evex_bits = 0;
  unsigned defined_flags = flag::all;
  feature also_needs = feature::avx2;
  contents data = contents::any_bits;
};

std::span<const form> all_forms();

}  // namespace tilepack::simulator

// The state of one running kernel.
#pragma once

#include <array>
#include <cstdint>

#include "tests/simulator/instruction.hpp"
#include "tests/simulator/memory.hpp"

namespace tilepack::simulator {

using vector_value = std::array<std::uint8_t, 64>;

// The modelled bits of RFLAGS. Parity and auxiliary carry are not.
namespace flag {
inline constexpr unsigned carry = 1U << 0;
inline constexpr unsigned zero = 1U << 6;
inline constexpr unsigned sign = 1U << 7;
inline constexpr unsigned overflow = 1U << 11;
inline constexpr unsigned all = carry | zero | sign | overflow;
}  // namespace flag

struct register_file {
  std::array<vector_value, 32> vectors;
  std::array<std::uint64_t, 8> masks;
  std::array<std::uint64_t, gpr::count> general;
};

struct machine {
  register_file registers;
  address_space memory;
  unsigned flags = 0;
  unsigned defined_flags = 0;
  std::uint64_t next_offset = 0;  // where to go when the block ends
  bool returned = false;
  bool needs_vzeroupper = false;
  bool needs_sfence = false;
};

}  // namespace tilepack::simulator

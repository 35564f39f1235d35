// Reading and writing general registers, immediates, and memory of up to 8 bytes.
#pragma once

#include <cstddef>
#include <cstdint>

#include "tests/simulator/machine.hpp"

namespace tilepack::simulator {

// `count` is from 0 to 64.
inline std::uint64_t low_bits(std::size_t count) {
  return count >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1;
}

inline std::uint64_t truncate(std::uint64_t value, std::size_t bytes) {
  return value & low_bits(8 * bytes);
}

inline std::uint64_t effective_address(const machine& m, const instruction& i) {
  return m.registers.general[i.base] + m.registers.general[i.index] * i.scale + i.displacement;
}

// `bytes` of the memory operand, from `skipped_bytes` into it.
inline location locate(const machine& m, const instruction& i, std::size_t bytes,
                       std::size_t skipped_bytes = 0) {
  return {effective_address(m, i) + skipped_bytes, bytes, i.base, m.registers.general[gpr::rsp]};
}

// A register or memory is zero-extended; an immediate is as the instruction extends it.
inline std::uint64_t read_scalar(machine& m, const instruction& i, const operand& from) {
  if (from.kind == operand_kind::general) {
    return truncate(m.registers.general[from.number], from.bytes);
  }
  if (from.kind == operand_kind::immediate) return i.immediate;
  std::uint64_t value = 0;
  m.memory.read(locate(m, i, from.bytes), &value);
  return value;
}

// Writes the first operand.
inline void write_scalar(machine& m, const instruction& i, std::uint64_t value) {
  const operand& to = i.operands[0];
  if (to.kind == operand_kind::memory) {
    m.memory.write(locate(m, i, to.bytes), &value);
    return;
  }
  std::uint64_t& target = m.registers.general[to.number];
  // A 32-bit write clears the upper half; narrower ones keep the rest.
  const std::uint64_t kept = to.bytes >= 4 ? 0 : target - truncate(target, to.bytes);
  target = kept | truncate(value, to.bytes);
}

}  // namespace tilepack::simulator

// One instruction, digested so that running it needs no decoder.
#pragma once

#include <array>
#include <cstdint>

#include "src/cpu/features.hpp"

namespace tilepack::simulator {

struct machine;
struct instruction;

using semantics = void (*)(machine&, const instruction&);

// The general registers that the calling convention names, numbered as they are encoded.
namespace gpr {
enum : std::uint8_t {
  rcx = 1,
  rdx = 2,
  rbx = 3,
  rsp = 4,
  rbp = 5,
  rsi = 6,
  rdi = 7,
  r8 = 8,
  r9 = 9,
  r12 = 12,
  r13 = 13,
  r14 = 14,
  r15 = 15,
  // Two more, so that every address is base + index * scale + displacement.
  zero = 16,
  code = 17,  // the kernel's first byte, which stands in for rip
  count = 18,
};
}  // namespace gpr

enum class operand_kind : std::uint8_t { none, general, vector, mask, tile, memory, immediate };

struct operand {
  operand_kind kind = operand_kind::none;
  std::uint8_t number = 0;  // of a register
  std::uint8_t bytes = 0;
};

struct instruction {
  semantics execute = nullptr;
  std::uint64_t immediate = 0;  // Sign-extended. For a relative jump, the target's offset.
  std::uint64_t displacement = 0;
  std::uint32_t offset = 0;
  cpu::feature_set needs;
  std::array<operand, 4> operands{};  // in Intel's order, without the write mask
  std::uint16_t tested_flags = 0;
  std::uint8_t length = 0;
  std::uint8_t base = gpr::zero;
  std::uint8_t index = gpr::zero;
  std::uint8_t scale = 0;
  std::uint8_t condition = 0;      // the low four bits of the opcode
  std::uint8_t element_bytes = 0;  // from the instruction's table row
  std::uint8_t write_mask = 0;     // 0 for none
  bool zeroing = false;
  bool broadcast = false;  // the memory operand is one element, as in {1to16}
  bool wide = false;       // names a ymm or zmm register
  bool ends_block = false;
};

}  // namespace tilepack::simulator

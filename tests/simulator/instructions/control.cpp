// Branches, conditional moves, fences and hints.
#include "tests/simulator/fault.hpp"
#include "tests/simulator/instructions/scalar_operands.hpp"
#include "tests/simulator/instructions/table.hpp"

namespace tilepack::simulator {
namespace {

bool condition_holds(const machine& m, const instruction& i) {
  if ((i.tested_flags & ~m.defined_flags) != 0) {
    throw fault("a condition on a flag that is undefined or not modelled");
  }
  const bool carry = (m.flags & flag::carry) != 0;
  const bool zero = (m.flags & flag::zero) != 0;
  const bool sign = (m.flags & flag::sign) != 0;
  const bool overflow = (m.flags & flag::overflow) != 0;
  const bool parity = false;  // never defined
  const bool less = sign != overflow;
  // In the order of the encoding, whose lowest bit negates.
  const std::array tests{overflow, carry, zero, carry || zero, sign, parity, less, less || zero};
  return tests[i.condition / 2] != (i.condition % 2 != 0);
}

void jump(machine& m, const instruction& i) {
  const bool relative = i.operands[0].kind == operand_kind::immediate;
  m.next_offset =
      relative ? i.immediate : read_scalar(m, i, i.operands[0]) - m.registers.general[gpr::code];
}

void jump_if(machine& m, const instruction& i) {
  if (condition_holds(m, i)) m.next_offset = i.immediate;
}

// The source is read, and a 32-bit destination extended, even if the condition fails.
void move_if(machine& m, const instruction& i) {
  const std::uint64_t source = read_scalar(m, i, i.operands[1]);
  write_scalar(m, i, condition_holds(m, i) ? source : read_scalar(m, i, i.operands[0]));
}

// There is no call, so every ret leaves the kernel.
void leave_kernel(machine& m, const instruction& i) {
  if (i.operands[0].kind != operand_kind::none) throw fault(unknown_form);
  m.returned = true;
}

void store_fence(machine& m, const instruction& /*i*/) { m.needs_sfence = false; }

void nothing(machine& /*m*/, const instruction& /*i*/) {}

void prefetch(machine& m, const instruction& i) { m.memory.prefetch(effective_address(m, i)); }

constexpr auto control_rows = std::to_array<table_row>({
    {ZYDIS_MNEMONIC_RET, leave_kernel},    {ZYDIS_MNEMONIC_JMP, jump},
    {ZYDIS_MNEMONIC_JO, jump_if},          {ZYDIS_MNEMONIC_JNO, jump_if},
    {ZYDIS_MNEMONIC_JB, jump_if},          {ZYDIS_MNEMONIC_JNB, jump_if},
    {ZYDIS_MNEMONIC_JZ, jump_if},          {ZYDIS_MNEMONIC_JNZ, jump_if},
    {ZYDIS_MNEMONIC_JBE, jump_if},         {ZYDIS_MNEMONIC_JNBE, jump_if},
    {ZYDIS_MNEMONIC_JS, jump_if},          {ZYDIS_MNEMONIC_JNS, jump_if},
    {ZYDIS_MNEMONIC_JP, jump_if},          {ZYDIS_MNEMONIC_JNP, jump_if},
    {ZYDIS_MNEMONIC_JL, jump_if},          {ZYDIS_MNEMONIC_JNL, jump_if},
    {ZYDIS_MNEMONIC_JLE, jump_if},         {ZYDIS_MNEMONIC_JNLE, jump_if},
    {ZYDIS_MNEMONIC_CMOVO, move_if},       {ZYDIS_MNEMONIC_CMOVNO, move_if},
    {ZYDIS_MNEMONIC_CMOVB, move_if},       {ZYDIS_MNEMONIC_CMOVNB, move_if},
    {ZYDIS_MNEMONIC_CMOVZ, move_if},       {ZYDIS_MNEMONIC_CMOVNZ, move_if},
    {ZYDIS_MNEMONIC_CMOVBE, move_if},      {ZYDIS_MNEMONIC_CMOVNBE, move_if},
    {ZYDIS_MNEMONIC_CMOVS, move_if},       {ZYDIS_MNEMONIC_CMOVNS, move_if},
    {ZYDIS_MNEMONIC_CMOVP, move_if},       {ZYDIS_MNEMONIC_CMOVNP, move_if},
    {ZYDIS_MNEMONIC_CMOVL, move_if},       {ZYDIS_MNEMONIC_CMOVNL, move_if},
    {ZYDIS_MNEMONIC_CMOVLE, move_if},      {ZYDIS_MNEMONIC_CMOVNLE, move_if},
    {ZYDIS_MNEMONIC_SFENCE, store_fence},  {ZYDIS_MNEMONIC_ENDBR64, nothing},
    {ZYDIS_MNEMONIC_NOP, nothing},         {ZYDIS_MNEMONIC_PREFETCHT0, prefetch},
    {ZYDIS_MNEMONIC_PREFETCHT1, prefetch}, {ZYDIS_MNEMONIC_PREFETCHT2, nothing},
    {ZYDIS_MNEMONIC_PREFETCHNTA, nothing}, {ZYDIS_MNEMONIC_PREFETCHW, nothing},
});

}  // namespace

std::span<const table_row> control_instructions() { return control_rows; }

}  // namespace tilepack::simulator

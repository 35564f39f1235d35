// Moves and arithmetic on general registers.
#include <functional>

#include "tests/simulator/fault.hpp"
#include "tests/simulator/instructions/scalar_operands.hpp"
#include "tests/simulator/instructions/table.hpp"

namespace tilepack::simulator {
namespace {

// An operation on numbers as wide as the first operand. It sets the flags.
using operation = std::uint64_t (*)(machine&, std::uint64_t a, std::uint64_t b, std::size_t bytes);

bool is_negative(std::uint64_t value, std::size_t bytes) {
  return (value >> (8 * bytes - 1) & 1) != 0;
}

std::int64_t sign_extend(std::uint64_t value, std::size_t bytes) {
  const std::size_t spare_bits = 64 - 8 * bytes;
  return static_cast<std::int64_t>(value << spare_bits) >> spare_bits;
}

std::uint64_t with_flags(machine& m, std::uint64_t result, std::size_t bytes, bool carry,
                         bool overflow) {
  m.flags = (carry ? flag::carry : 0) | (overflow ? flag::overflow : 0) |
            (truncate(result, bytes) == 0 ? flag::zero : 0) |
            (is_negative(result, bytes) ? flag::sign : 0);
  m.defined_flags = flag::all;
  return result;
}

std::uint64_t add(machine& m, std::uint64_t a, std::uint64_t b, std::size_t bytes) {
  const std::uint64_t sum = truncate(a + b, bytes);
  return with_flags(m, sum, bytes, sum < a, is_negative((a ^ sum) & (b ^ sum), bytes));
}

std::uint64_t subtract(machine& m, std::uint64_t a, std::uint64_t b, std::size_t bytes) {
  const std::uint64_t rest = a - b;
  return with_flags(m, rest, bytes, a < b, is_negative((a ^ b) & (a ^ rest), bytes));
}

template <typename Bitwise>
std::uint64_t logic(machine& m, std::uint64_t a, std::uint64_t b, std::size_t bytes) {
  return with_flags(m, Bitwise{}(a, b), bytes, false, false);
}

std::uint64_t shift_left(machine& m, std::uint64_t a, std::uint64_t count, std::size_t bytes) {
  const bool carry = is_negative(a << (count - 1), bytes);
  return with_flags(m, a << count, bytes, carry, carry != is_negative(a << count, bytes));
}

std::uint64_t shift_right(machine& m, std::uint64_t a, std::uint64_t count, std::size_t bytes) {
  return with_flags(m, a >> count, bytes, (a >> (count - 1) & 1) != 0, is_negative(a, bytes));
}

std::uint64_t shift_right_signed(machine& m, std::uint64_t a, std::uint64_t count,
                                 std::size_t bytes) {
  const auto result = static_cast<std::uint64_t>(sign_extend(a, bytes) >> count);
  return with_flags(m, result, bytes, (a >> (count - 1) & 1) != 0, false);
}

template <operation Operate>
std::uint64_t evaluate(machine& m, const instruction& i) {
  const std::size_t bytes = i.operands[0].bytes;
  const std::uint64_t a = read_scalar(m, i, i.operands[0]);
  return Operate(m, a, truncate(read_scalar(m, i, i.operands[1]), bytes), bytes);
}

template <operation Operate>
void binary(machine& m, const instruction& i) {
  write_scalar(m, i, evaluate<Operate>(m, i));
}

template <operation Operate>
void compare(machine& m, const instruction& i) {
  evaluate<Operate>(m, i);
}

// inc and dec leave the carry alone.
template <operation Operate>
void step(machine& m, const instruction& i) {
  const unsigned flags = m.flags;
  const unsigned defined = m.defined_flags;
  write_scalar(m, i, Operate(m, read_scalar(m, i, i.operands[0]), 1, i.operands[0].bytes));
  m.flags = (m.flags & ~flag::carry) | (flags & flag::carry);
  m.defined_flags &= defined | ~flag::carry;
}

void negate(machine& m, const instruction& i) {
  write_scalar(m, i, subtract(m, 0, read_scalar(m, i, i.operands[0]), i.operands[0].bytes));
}

template <operation Operate>
void shift(machine& m, const instruction& i) {
  const std::size_t bytes = i.operands[0].bytes;
  if (bytes < 4) throw fault(unknown_form);
  const std::uint64_t value = read_scalar(m, i, i.operands[0]);
  const std::uint64_t count = read_scalar(m, i, i.operands[1]) & (8 * bytes - 1);
  write_scalar(m, i, count == 0 ? value : Operate(m, value, count, bytes));
  if (count > 1) m.defined_flags &= ~flag::overflow;
}

void multiply_scalars(machine& m, const instruction& i) {
  if (i.operands[1].kind == operand_kind::none) throw fault(unknown_form);
  const std::size_t bytes = i.operands[0].bytes;
  const std::size_t first = i.operands[2].kind == operand_kind::none ? 0 : 1;
  const std::int64_t a = sign_extend(read_scalar(m, i, i.operands[first]), bytes);
  const std::int64_t b = sign_extend(read_scalar(m, i, i.operands[first + 1]), bytes);
  std::int64_t product = 0;
  const bool wrapped = __builtin_mul_overflow(a, b, &product);
  const auto result = static_cast<std::uint64_t>(product);
  const bool overflow = wrapped || sign_extend(result, bytes) != product;
  write_scalar(m, i, with_flags(m, result, bytes, overflow, overflow));
  m.defined_flags = flag::carry | flag::overflow;
}

void zero_high_bits(machine& m, const instruction& i) {
  const std::size_t bytes = i.operands[0].bytes;
  const std::uint64_t kept_bits = truncate(read_scalar(m, i, i.operands[2]), 1);
  const std::uint64_t result = read_scalar(m, i, i.operands[1]) & low_bits(kept_bits);
  write_scalar(m, i, with_flags(m, result, bytes, kept_bits >= 8 * bytes, false));
}

void move_scalar(machine& m, const instruction& i) {
  write_scalar(m, i, read_scalar(m, i, i.operands[1]));
}

void move_signed(machine& m, const instruction& i) {
  const std::int64_t value = sign_extend(read_scalar(m, i, i.operands[1]), i.operands[1].bytes);
  write_scalar(m, i, static_cast<std::uint64_t>(value));
}

void load_address(machine& m, const instruction& i) { write_scalar(m, i, effective_address(m, i)); }

void push(machine& m, const instruction& i) {
  if (i.operands[0].bytes != 8) throw fault(unknown_form);
  const std::uint64_t value = read_scalar(m, i, i.operands[0]);
  std::uint64_t& top = m.registers.general[gpr::rsp];
  top -= 8;
  m.memory.write({top, 8, gpr::rsp, top}, &value);
}

void pop(machine& m, const instruction& i) {
  if (i.operands[0].bytes != 8) throw fault(unknown_form);
  std::uint64_t value = 0;
  std::uint64_t& top = m.registers.general[gpr::rsp];
  m.memory.read({top, 8, gpr::rsp, top}, &value);
  top += 8;
  write_scalar(m, i, value);
}

constexpr auto general_rows = std::to_array<table_row>({
    {ZYDIS_MNEMONIC_MOV, move_scalar},
    {ZYDIS_MNEMONIC_MOVZX, move_scalar},
    {ZYDIS_MNEMONIC_MOVSXD, move_signed},
    {ZYDIS_MNEMONIC_LEA, load_address},
    {ZYDIS_MNEMONIC_PUSH, push},
    {ZYDIS_MNEMONIC_POP, pop},
    {ZYDIS_MNEMONIC_ADD, binary<add>},
    {ZYDIS_MNEMONIC_SUB, binary<subtract>},
    {ZYDIS_MNEMONIC_AND, binary<logic<std::bit_and<>>>},
    {ZYDIS_MNEMONIC_OR, binary<logic<std::bit_or<>>>},
    {ZYDIS_MNEMONIC_XOR, binary<logic<std::bit_xor<>>>},
    {ZYDIS_MNEMONIC_CMP, compare<subtract>},
    {ZYDIS_MNEMONIC_TEST, compare<logic<std::bit_and<>>>},
    {ZYDIS_MNEMONIC_INC, step<add>},
    {ZYDIS_MNEMONIC_DEC, step<subtract>},
    {ZYDIS_MNEMONIC_NEG, negate},
    {ZYDIS_MNEMONIC_SHL, shift<shift_left>},
    {ZYDIS_MNEMONIC_SHR, shift<shift_right>},
    {ZYDIS_MNEMONIC_SAR, shift<shift_right_signed>},
    {ZYDIS_MNEMONIC_IMUL, multiply_scalars},
    {ZYDIS_MNEMONIC_BZHI, zero_high_bits},
});

}  // namespace

std::span<const table_row> general_instructions() { return general_rows; }

}  // namespace tilepack::simulator

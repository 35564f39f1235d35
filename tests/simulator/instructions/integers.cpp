// Vector arithmetic that wraps, and shifts. SIMDe's overflows signed numbers, which trips UBSan.
#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "tests/simulator/fault.hpp"
#include "tests/simulator/instructions/elements.hpp"
#include "tests/simulator/instructions/table.hpp"

namespace tilepack::simulator {
namespace {

using byte = std::uint8_t;
using word = std::uint16_t;
using dword = std::uint32_t;
using qword = std::uint64_t;

template <typename Element>
Element add(Element a, Element b) {
  return static_cast<Element>(a + b);
}

template <typename Element>
Element subtract(Element a, Element b) {
  return static_cast<Element>(a - b);
}

template <typename Element>
Element multiply(Element a, Element b) {
  return static_cast<Element>(dword{a} * b);
}

dword times_sign(dword value, dword sign) {
  if (sign == 0) return 0;
  return sign >> 31 != 0 ? 0 - value : value;
}

dword absolute(dword value) { return times_sign(value, value); }

dword dot_words(dword a, dword b) {
  const auto product = [&](int shift) {
    return static_cast<dword>(static_cast<std::int16_t>(a >> shift) *
                              static_cast<std::int16_t>(b >> shift));
  };
  return product(0) + product(16);
}

void multiply_add_words(machine& m, const instruction& i) {
  write_each(
      m, i, [](dword a, dword b) { return dot_words(a, b); }, read_elements<dword>(m, i, 1),
      elements_of<dword>(read_whole(m, i, i.operands[2])));
}

word dot_byte_pairs(word unsigned_bytes, word signed_bytes) {
  const auto product = [&](int shift) {
    return static_cast<std::uint8_t>(unsigned_bytes >> shift) *
           static_cast<std::int8_t>(signed_bytes >> shift);
  };
  return static_cast<word>(std::clamp(product(0) + product(8), INT16_MIN, INT16_MAX));
}

void multiply_add_bytes(machine& m, const instruction& i) {
  write_each(
      m, i, [](word a, word b) { return dot_byte_pairs(a, b); }, read_elements<word>(m, i, 1),
      elements_of<word>(read_whole(m, i, i.operands[2])));
}

dword add_dot_bytes(dword sum, dword unsigned_bytes, dword signed_bytes) {
  const auto product = [&](int shift) {
    return static_cast<std::uint8_t>(unsigned_bytes >> shift) *
           static_cast<std::int8_t>(signed_bytes >> shift);
  };
  return sum + static_cast<dword>(product(0) + product(8) + product(16) + product(24));
}

template <typename Element>
Element left(Element value, dword count) {
  return count < 8 * sizeof value ? static_cast<Element>(value << count) : Element{0};
}

template <typename Element>
Element right(Element value, dword count) {
  return count < 8 * sizeof value ? static_cast<Element>(value >> count) : Element{0};
}

template <typename Element>
Element right_signed(Element value, dword count) {
  const auto as_signed = static_cast<std::make_signed_t<Element>>(value);
  return static_cast<Element>(as_signed >> std::min(count, dword{8 * sizeof value - 1}));
}

template <typename Element, auto Shift>
void shift(machine& m, const instruction& i) {
  if (i.operands[2].kind != operand_kind::immediate) throw fault(unknown_form);
  const dword count = static_cast<std::uint8_t>(i.immediate);
  write_each(
      m, i, [count](Element value) { return Shift(value, count); },
      read_elements<Element>(m, i, 1));
}

constexpr auto integer_rows = std::to_array<table_row>({
    {ZYDIS_MNEMONIC_VPADDD, each<dword, add<dword>, 1, 2>, 4},
    {ZYDIS_MNEMONIC_VPADDW, each<word, add<word>, 1, 2>, 2},
    {ZYDIS_MNEMONIC_VPADDB, each<byte, add<byte>, 1, 2>, 1},
    {ZYDIS_MNEMONIC_VPADDQ, each<qword, add<qword>, 1, 2>, 8},
    {ZYDIS_MNEMONIC_VPSUBD, each<dword, subtract<dword>, 1, 2>, 4},
    {ZYDIS_MNEMONIC_VPSUBW, each<word, subtract<word>, 1, 2>, 2},
    {ZYDIS_MNEMONIC_VPMULLD, each<dword, multiply<dword>, 1, 2>, 4},
    {ZYDIS_MNEMONIC_VPMULLW, each<word, multiply<word>, 1, 2>, 2},
    {ZYDIS_MNEMONIC_VPABSD, each<dword, absolute, 1>, 4},
    {ZYDIS_MNEMONIC_VPSIGND, each<dword, times_sign, 1, 2>},
    {ZYDIS_MNEMONIC_VPMADDWD, multiply_add_words, 4},
    {ZYDIS_MNEMONIC_VPMADDUBSW, multiply_add_bytes, 2},
    {ZYDIS_MNEMONIC_VPDPBUSD, each<dword, add_dot_bytes, 0, 1, 2>, 4},
    {ZYDIS_MNEMONIC_VPSLLW, shift<word, left<word>>, 2},
    {ZYDIS_MNEMONIC_VPSLLD, shift<dword, left<dword>>, 4},
    {ZYDIS_MNEMONIC_VPSLLQ, shift<qword, left<qword>>, 8},
    {ZYDIS_MNEMONIC_VPSRLW, shift<word, right<word>>, 2},
    {ZYDIS_MNEMONIC_VPSRLD, shift<dword, right<dword>>, 4},
    {ZYDIS_MNEMONIC_VPSRLQ, shift<qword, right<qword>>, 8},
    {ZYDIS_MNEMONIC_VPSRAW, shift<word, right_signed<word>>, 2},
    {ZYDIS_MNEMONIC_VPSRAD, shift<dword, right_signed<dword>>, 4},
    {ZYDIS_MNEMONIC_VPSLLVD, each<dword, left<dword>, 1, 2>, 4},
    {ZYDIS_MNEMONIC_VPSRLVD, each<dword, right<dword>, 1, 2>, 4},
});

}  // namespace

std::span<const table_row> integer_instructions() { return integer_rows; }

}  // namespace tilepack::simulator

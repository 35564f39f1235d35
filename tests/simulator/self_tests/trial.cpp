#include "tests/simulator/self_tests/trial.hpp"

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "tests/simulator/decode.hpp"

namespace tilepack::simulator {
namespace {

using namespace Xbyak::util;

// Uniform numbers would almost never be equal, zero, or at the edge of a sign.
std::uint64_t edgy_number(std::mt19937_64& random) {
  switch (random() % 4) {
    case 0:
      return random() % 3 - 1;
    case 1:
      return (std::uint64_t{1} << ((8 << random() % 4) - 1)) - random() % 2;
    case 2:
      return random() % 70;
    default:
      return random();
  }
}

test_state random_state(std::mt19937_64& random, contents data) {
  test_state state{};
  const auto fill = [&](auto& bytes) {
    for (std::size_t first = 0; first < bytes.size(); first += 8) {
      std::uint64_t value = random();
      // Every byte may hold the exponent, since memory operands have any alignment.
      if (data == contents::moderate_floats) {
        value = (value & 0x8f8f8f8f8f8f8f8f) + 0x3c3c3c3c3c3c3c3c;
      }
      if (data == contents::extreme_floats) value &= 0xe1e1e1e1e1e1e1e1;
      std::memcpy(&bytes[first], &value, 8);
    }
  };
  fill(state.memory);
  for (vector_value& vector : state.vectors) fill(vector);
  for (std::uint64_t& value : state.general) value = edgy_number(random);
  for (std::uint64_t& value : state.compared) value = edgy_number(random);
  for (std::uint64_t& mask : state.masks) mask = random() % 4 == 0 ? edgy_number(random) : random();
  return state;
}

Xbyak::Address field(std::size_t offset, int index, std::size_t bytes = 8) {
  return ptr[rsi + offset + static_cast<std::size_t>(index) * bytes];
}

Xbyak::Address vector_field(int index) { return field(offsetof(test_state, vectors), index, 64); }
Xbyak::Address general_field(int index) { return field(offsetof(test_state, general), index); }

void load_state(assembler& a, bool with_zmm) {
  for (const int number : free_registers) {
    a.push(Xbyak::Reg64(number));
    a.mov(Xbyak::Reg64(number), general_field(number));
  }
  if (with_zmm) {
    for (int i = 0; i < 32; ++i) a.vmovups(Xbyak::Zmm(i), vector_field(i));
    for (int i = 1; i < 8; ++i) a.kmovq(Xbyak::Opmask(i), field(offsetof(test_state, masks), i));
  } else {
    for (int i = 0; i < 16; ++i) a.vmovups(Xbyak::Ymm(i), vector_field(i));
  }
  a.mov(rdi, field(offsetof(test_state, compared), 0));
  a.cmp(rdi, field(offsetof(test_state, compared), 1));
  a.mov(edi, index_value);
}

void store_flags(assembler& a, unsigned defined) {
  a.mov(ecx, 1);
  for (const Xbyak::Reg64& result : {r8, r9, r10, r11}) a.mov(result, 0);
  if ((defined & flag::carry) != 0) a.cmovc(r8, rcx);
  if ((defined & flag::zero) != 0) a.cmovz(r9, rcx);
  if ((defined & flag::sign) != 0) a.cmovs(r10, rcx);
  if ((defined & flag::overflow) != 0) a.cmovo(r11, rcx);
  int index = 0;
  for (const Xbyak::Reg64& result : {r8, r9, r10, r11}) {
    a.mov(field(offsetof(test_state, flags), index++), result);
  }
}

void store_state(assembler& a, bool with_zmm, unsigned defined_flags) {
  for (const int number : free_registers) a.mov(general_field(number), Xbyak::Reg64(number));
  store_flags(a, defined_flags);
  if (with_zmm) {
    for (int i = 0; i < 32; ++i) a.vmovups(vector_field(i), Xbyak::Zmm(i));
  } else {
    for (int i = 0; i < 16; ++i) a.vmovups(vector_field(i), Xbyak::Ymm(i));
  }
  for (std::size_t i = free_registers.size(); i > 0; --i)
    a.pop(Xbyak::Reg64(free_registers[i - 1]));
}

trial make_trial(const form& tried, int bits, bool evex, bool with_zmm, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  operand_picker operands(random, bits, evex);
  trial made{};
  made.code = assemble_kernel([&](assembler& a) {
    load_state(a, with_zmm);
    made.form_offset = a.getSize();
    tried.emit(a, operands);
    store_state(a, with_zmm, tried.defined_flags);
  });
  made.state = random_state(random, tried.data);
  made.name = std::string(tried.text) + " as `" + disassemble(made.code, made.form_offset) +
              "`, seed " + std::to_string(seed);
  return made;
}

unsigned widths_at(feature level, const form& tried, bool evex) {
  if (evex) return std::max(tried.also_needs, feature::avx512) == level ? tried.evex_bits : 0;
  const bool repeated =
      level == feature::avx512 && tried.plain_bits >= 128 && tried.also_needs == feature::avx2;
  return tried.also_needs == level || repeated ? tried.plain_bits : 0;
}

}  // namespace

void for_each_trial(feature level, int trials_per_width,
                    const std::function<bool(const trial&)>& visit) {
  std::uint64_t seed = 0;
  const auto try_widths = [&](const form& tried, bool evex) {
    for (int bits = 8; bits <= 512; bits *= 2) {
      if ((widths_at(level, tried, evex) & static_cast<unsigned>(bits)) == 0) continue;
      for (int i = 0; i < trials_per_width; ++i) {
        if (!visit(make_trial(tried, bits, evex, level >= feature::avx512, ++seed))) return false;
      }
    }
    return true;
  };
  for (const form& tried : all_forms()) {
    if (!try_widths(tried, false) || !try_widths(tried, true)) return;
  }
}

}  // namespace tilepack::simulator

// Random operands of one width, for a program that works on a `test_state`.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <random>

#include "tests/simulator/self_tests/program.hpp"

namespace tilepack::simulator {

// rsi points at the memory under test, and rdi holds `index_value`. The rest are free.
inline constexpr std::array free_registers{0, 1, 2, 3, 5, 8, 9, 10, 11, 12, 13, 14, 15};
inline constexpr int index_value = 8;
inline constexpr std::size_t test_memory_bytes = 256;

class operand_picker {
 public:
  operand_picker(std::mt19937_64& random, int bits, bool evex)
      : random_(random), bits_(bits), evex_(evex) {}

  int bits() const { return bits_; }
  int below(int limit) { return static_cast<int>(random_() % static_cast<unsigned>(limit)); }
  std::uint8_t imm8() { return static_cast<std::uint8_t>(random_()); }
  std::uint64_t imm64() { return random_() >> below(64); }

  // Of any magnitude and either sign that fits the width, so that every encoding comes up.
  int imm() {
    const int magnitude_bits = std::min(bits_, 32) - 1;
    const auto value = static_cast<int>(random_() >> (63 - below(magnitude_bits)));
    return below(2) == 0 ? value : -value;
  }
  std::uint32_t unsigned_imm() { return static_cast<std::uint32_t>(imm()); }

  assembler::LabelType reach() { return below(2) == 0 ? assembler::T_SHORT : assembler::T_NEAR; }

  Xbyak::Reg64 r64() { return Xbyak::Reg64(free_registers[random_() % free_registers.size()]); }
  Xbyak::Reg32 r32() { return r64().cvt32(); }
  Xbyak::Reg32e r32e() { return Xbyak::Reg32e(r64().getIdx(), bits_); }
  Xbyak::Reg reg(int bits = 0) { return r64().changeBit(bits == 0 ? bits_ : bits); }
  Xbyak::Opmask mask() { return Xbyak::Opmask(1 + below(7)); }

  // Xbyak goes by a register's run-time kind, and every function but a few takes a Ymm.
  Xbyak::Ymm vec(int bits = 0) {
    if (bits == 0) bits = bits_;
    const int number = below(evex_ ? 32 : 16);
    if (bits <= 128) return Xbyak::Ymm(number, Xbyak::Operand::XMM, 128);
    return Xbyak::Ymm(number, bits == 256 ? Xbyak::Operand::YMM : Xbyak::Operand::ZMM, bits);
  }
  Xbyak::Zmm zmm() { return Xbyak::Zmm(below(32)); }

  // Under EVEX: unmasked, merging or zeroing.
  template <typename Vector>
  Vector masked(const Vector& vector) {
    if (!evex_ || below(3) == 0) return vector;
    return below(2) == 0 ? vector | mask() : vector | mask() | Xbyak::util::T_z;
  }
  Xbyak::Ymm dst(int bits = 0) { return masked(vec(bits)); }

  Xbyak::Address aligned() { return Xbyak::util::ptr[Xbyak::util::rsi + pick_offset(64)]; }
  Xbyak::Address mem(int bits = 0, bool broadcast = false) {
    using Xbyak::util::rdi;
    using Xbyak::util::rsi;
    // Multiples of the operand's size get EVEX's compressed displacement.
    const Xbyak::RegExp start = rsi + pick_offset(1 << below(7));
    return Xbyak::AddressFrame(static_cast<std::uint32_t>(bits),
                               broadcast)[below(2) == 0 ? start : start + rdi * (1 << below(4))];
  }
  Xbyak::Address masked_mem() { return evex_ && below(3) != 0 ? mem() | mask() : mem(); }

  // These return a reference to a member, so an instruction may use only one of them.
  const Xbyak::Operand& reg_or_mem(int bits = 0) {
    return either(reg(bits), mem(bits == 0 ? bits_ : bits));
  }
  const Xbyak::Operand& r32_or_mem() { return either(r32(), mem()); }
  const Xbyak::Operand& vec_or_mem(int bits = 0) { return either(vec(bits), mem()); }
  const Xbyak::Operand& vec_mem_or_broadcast() {
    return either(vec(), mem(0, evex_ && below(2) == 0));
  }

 private:
  std::size_t pick_offset(int multiple) {
    const int offset = below(128 / multiple + 1) * multiple;
    return static_cast<std::size_t>(offset);
  }

  const Xbyak::Operand& either(const Xbyak::Reg& named, const Xbyak::Address& address) {
    if (below(2) == 0) return register_.emplace(named);
    return address_.emplace(address);
  }

  std::mt19937_64& random_;
  int bits_;
  bool evex_;
  std::optional<Xbyak::Reg> register_;
  std::optional<Xbyak::Address> address_;
};

}  // namespace tilepack::simulator

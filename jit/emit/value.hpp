// An extent or stride inside a kernel. Specialising a kernel is making these constant.
#pragma once

#include <limits>
#include <stdexcept>

#include <tilepack/descriptor.hpp>

#include "jit/emit/assembler.hpp"

namespace tilepack::jit {

class value {
 public:
  static constexpr dim unbounded = std::numeric_limits<dim>::max();

  // Implicit, so that a number can stand wherever a value can.
  value(dim constant) : most_(constant) {}

  static value in_register(const Xbyak::Reg64& reg, dim most = unbounded) {
    return {place::reg, reg, 0, most};
  }
  static value in_memory(const Xbyak::Reg64& base, int offset_bytes, dim most = unbounded) {
    return {place::memory, base, offset_bytes, most};
  }

  bool is_constant() const { return place_ == place::constant; }
  bool is_register() const { return place_ == place::reg; }
  bool is(dim number) const { return is_constant() && most_ == number; }

  // The constant, or the most that the value can be at run time.
  dim most() const { return most_; }
  const Xbyak::Reg64& reg() const { return reg_; }

  // Calls `emit` with the register or memory operand of a value that is not constant.
  template <class Emit>
  void with_operand(Emit emit) const {
    if (is_register()) {
      emit(reg_);
    } else {
      emit(Xbyak::util::qword[reg_ + static_cast<std::size_t>(offset_bytes_)]);
    }
  }

 private:
  enum class place { constant, reg, memory };

  value(place where, const Xbyak::Reg64& reg, int offset_bytes, dim most)
      : place_(where), reg_(reg), offset_bytes_(offset_bytes), most_(most) {}

  place place_ = place::constant;
  Xbyak::Reg64 reg_;
  int offset_bytes_ = 0;
  dim most_;
};

// Xbyak cuts a larger immediate or displacement short without a word.
inline int to_int32(dim number) {
  if (number != static_cast<int>(number)) {
    throw std::logic_error("tilepack: a constant in a kernel does not fit in 32 bits");
  }
  return static_cast<int>(number);
}

inline std::uint32_t immediate(dim number) { return static_cast<std::uint32_t>(to_int32(number)); }

inline void set_to(assembler& code, const Xbyak::Reg64& reg, const value& number) {
  if (number.is_constant()) return code.mov(reg, static_cast<std::uint64_t>(number.most()));
  number.with_operand([&](const Xbyak::Operand& from) { code.mov(reg, from); });
}

}  // namespace tilepack::jit

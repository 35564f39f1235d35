#include "jit/emit/control.hpp"

#include <cstddef>

namespace tilepack::jit {
namespace {

// `a` is not constant.
void compare(function& owner, const value& a, const value& b) {
  if (a.is_register() && !b.is_constant()) {
    return b.with_operand([&](const Xbyak::Operand& second) { owner.code().cmp(a.reg(), second); });
  }
  const held_value held(owner, b);
  a.with_operand([&](const Xbyak::Operand& first) {
    if (b.is_constant()) return owner.code().cmp(first, immediate(b.most()));
    owner.code().cmp(first, held.get().reg());
  });
}

void add_to_operand(function& owner, const Xbyak::Operand& sum, const value& a, const value& b) {
  assembler& code = owner.code();
  if (a.is(0) || b.is(0)) return;
  if (a.is_constant() && b.is_constant()) return code.add(sum, immediate(a.most() * b.most()));
  const value& varying = a.is_constant() ? b : a;
  const value& factor = a.is_constant() ? a : b;
  varying.with_operand([&](const Xbyak::Operand& term) {
    if (factor.is(1) && (sum.isREG() || term.isREG())) return code.add(sum, term);
    const general_register product = owner.new_general();
    if (factor.is_constant() && !factor.is(1)) {
      code.imul(product, term, to_int32(factor.most()));
    } else {
      code.mov(product, term);
      if (!factor.is(1)) factor.with_operand([&](const auto& by) { code.imul(product, by); });
    }
    code.add(sum, product);
  });
}

}  // namespace

void add_to(function& owner, const Xbyak::Reg64& reg, const value& a, const value& b) {
  add_to_operand(owner, reg, a, b);
}

variable::operator value() const {
  return slot_ ? value::in_memory(Xbyak::util::rbp, slot_->offset_bytes()) : value(constant_);
}

Xbyak::Address variable::place() const {
  return Xbyak::util::qword[Xbyak::util::rbp +
                            static_cast<std::size_t>(slot_ ? slot_->offset_bytes() : 0)];
}

void variable::vary() {
  if (slot_) return;
  slot_.emplace(owner_->new_slot());
  set(constant_);
}

void variable::set(const value& number) {
  if (number.is_constant() && !slot_) {
    constant_ = number.most();
  } else if (number.is_constant()) {
    owner_->code().mov(place(), static_cast<std::uint64_t>(dim{to_int32(number.most())}));
  } else {
    if (!slot_) slot_.emplace(owner_->new_slot());
    const held_value held(*owner_, number);
    owner_->code().mov(place(), held.get().reg());
  }
}

void variable::add(const value& a, const value& b) {
  if (a.is(0) || b.is(0)) return;
  if (!slot_ && a.is_constant() && b.is_constant()) return set(constant_ + a.most() * b.most());
  vary();
  add_to_operand(*owner_, place(), a, b);
}

held_value::held_value(function& owner, const value& number) : value_(number) {
  if (number.is_constant() || number.is_register()) return;
  set_to(owner.code(), register_.emplace(owner.new_general()), number);
  value_ = value::in_register(*register_, number.most());
}

void if_at_least(function& owner, const value& a, const value& b, const emitter& then,
                 const emitter& otherwise) {
  if (a.is_constant() && b.is_constant()) {
    if (a.most() >= b.most()) return then();
    if (otherwise) otherwise();
    return;
  }
  assembler& code = owner.code();
  Xbyak::Label is_less;
  Xbyak::Label done;
  a.is_constant() ? compare(owner, b, a) : compare(owner, a, b);
  a.is_constant() ? code.jg(is_less, assembler::T_NEAR) : code.jl(is_less, assembler::T_NEAR);
  then();
  if (otherwise) code.jmp(done, assembler::T_NEAR);
  code.L(is_less);
  if (otherwise) otherwise();
  code.L(done);
}

void while_at_least(function& owner, variable& left, dim least, dim step,
                    std::initializer_list<variable*> changed, const emitter& body) {
  const auto loop = [&](variable& counter) {
    const Xbyak::Label again = owner.code().L();
    body();
    counter.add(-step);
    compare(owner, counter, least);
    owner.code().jge(again, assembler::T_NEAR);
  };
  const dim first = value(left).most();
  if (left.is_constant() && first < least + step) {
    if (first < least) return;
    body();
    return left.add(-step);
  }
  for (variable* each : changed) each->vary();
  if (!left.is_constant()) return if_at_least(owner, left, least, [&] { loop(left); });
  variable counter(owner, first);
  counter.vary();
  loop(counter);
  left.add(-step, (first - least) / step + 1);
}

void for_each_below(function& owner, const value& count, int most,
                    const std::function<void(int)>& emit) {
  Xbyak::Label done;
  for (int i = 0; i < most && i < count.most(); ++i) {
    if (i > 0 && !count.is_constant()) {
      compare(owner, count, i);
      owner.code().jle(done, assembler::T_NEAR);
    }
    emit(i);
  }
  owner.code().L(done);
}

}  // namespace tilepack::jit

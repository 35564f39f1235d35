// Arithmetic, branches and loops on values. Whatever is constant is folded, and emits nothing.
#pragma once

#include <functional>
#include <initializer_list>
#include <optional>

#include "jit/emit/function.hpp"
#include "jit/emit/value.hpp"

namespace tilepack::jit {

using emitter = std::function<void()>;

// reg += a * b.
void add_to(function& owner, const Xbyak::Reg64& reg, const value& a, const value& b = 1);

// A number that only the generator knows, until it is told to vary or takes a run-time value. From
// then on it lies in the frame. One that changes inside a branch or a loop must vary before it.
class variable {
 public:
  variable(function& owner, const value& first) : owner_(&owner) { set(first); }

  operator value() const;  // NOLINT(*-explicit-*): it stands wherever a value can
  bool is_constant() const { return !slot_; }

  void vary();
  void set(const value& number);
  void add(const value& a, const value& b = 1);

 private:
  Xbyak::Address place() const;

  function* owner_;
  dim constant_ = 0;
  std::optional<leased<frame_slot>> slot_;
};

// A value that an instruction can take as a register or an immediate.
class held_value {
 public:
  held_value(function& owner, const value& number);
  const value& get() const { return value_; }

 private:
  std::optional<general_register> register_;
  value value_;
};

void if_at_least(function& owner, const value& a, const value& b, const emitter& then,
                 const emitter& otherwise = {});

// While `left` is `least` or more: the body, and then `left -= step`. The body changes `changed`.
void while_at_least(function& owner, variable& left, dim least, dim step,
                    std::initializer_list<variable*> changed, const emitter& body);

// Calls `emit(i)` for each i below `most`. The kernel jumps over those from `count` on, which is 1
// or more.
void for_each_below(function& owner, const value& count, int most,
                    const std::function<void(int)>& emit);

}  // namespace tilepack::jit

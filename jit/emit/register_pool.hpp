// Hands out registers, so that no emitter numbers one.
#pragma once

#include <bit>
#include <cstdint>
#include <initializer_list>
#include <stdexcept>
#include <utility>

namespace tilepack::jit {

// A set of register numbers, one bit each.
using register_set = std::uint32_t;

constexpr register_set set_of(std::initializer_list<int> numbers) {
  register_set set = 0;
  for (const int number : numbers) set |= 1U << number;
  return set;
}

class register_pool {
 public:
  // `costly` registers are handed out only when the others are gone.
  explicit register_pool(register_set cheap, register_set costly = 0)
      : free_(cheap | costly), costly_(costly) {}

  int take() {
    const register_set cheap = free_ & ~costly_;
    return take_lowest(cheap != 0 ? cheap : free_);
  }

  // For a value that is set before the code emitted so far, and must outlast it.
  int take_untouched() { return take_lowest(free_ & ~touched_); }

  void give_back(int number) { free_ |= 1U << number; }
  int free_count() const { return std::popcount(free_); }
  // A register is touched once it has been handed out. This is the highest such number, plus one.
  int touched_span() const { return 32 - std::countl_zero(touched_); }
  int untouched_count() const { return std::popcount(free_ & ~touched_); }
  bool was_touched(int number) const { return (touched_ >> number & 1U) != 0; }

 private:
  int take_lowest(register_set candidates) {
    if (candidates == 0) throw std::logic_error("tilepack: a kernel ran out of registers");
    const int number = std::countr_zero(candidates);
    free_ &= ~(1U << number);
    touched_ |= 1U << number;
    return number;
  }

  register_set free_;
  register_set costly_;
  register_set touched_ = 0;
};

// An Xbyak register that goes back to its pool at the end of its scope.
template <class Register>
class leased : public Register {
 public:
  explicit leased(register_pool& pool) : Register(pool.take()), pool_(&pool) {}
  leased(leased&& other) noexcept : Register(other), pool_(std::exchange(other.pool_, nullptr)) {}
  leased(const leased&) = delete;
  leased& operator=(const leased&) = delete;
  leased& operator=(leased&&) = delete;
  ~leased() {
    if (pool_ != nullptr) pool_->give_back(this->getIdx());
  }

 private:
  register_pool* pool_;
};

}  // namespace tilepack::jit

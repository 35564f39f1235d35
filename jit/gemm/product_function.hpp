// What all parts of a product's kernel share: the plan, the arguments, and the tile's place in C.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "jit/emit/control.hpp"
#include "jit/emit/words.hpp"
#include "src/gemm/kernel_args.hpp"

namespace tilepack::jit {

using multiplying::block;
using multiplying::dot_method;
using multiplying::kernel_args;
using multiplying::kernel_plan;

inline constexpr std::uint32_t low_nibbles = 0x0F0F0F0F;

template <class Struct, class Field>
int offset_of(Field Struct::*field) {
  static const Struct sample{};
  return static_cast<int>(reinterpret_cast<const std::byte*>(&(sample.*field)) -
                          reinterpret_cast<const std::byte*>(&sample));
}

// A 64-bit field of the argument block, or of a struct that lies at `base_bytes` in it.
template <class Struct, class Field>
value argument(Field Struct::*field, int base_bytes = 0) {
  return value::in_memory(function::argument(2), base_bytes + offset_of(field));
}

template <class Field>
Xbyak::RegExp argument_address(Field kernel_args::*field) {
  return moved(function::argument(2), offset_of(field));
}

struct product_function : function {
  explicit product_function(const kernel_plan& of)
      : function(of.has_masks() ? vector_file::evex : vector_file::vex), plan(of) {
    reuse_argument(0);
    reuse_argument(1);
    if (!plan.has_masks() || !plan.has_integer_dots()) return;
    if (row_of(plan.b_type).bits == 4) hold(low_nibbles);
    if (plan.flips_signs()) hold(sign_bits());
  }

  value shape(dim block::*field) const {
    if (plan.fixed.*field != at_run_time) return plan.fixed.*field;
    return jit::argument(field, offset_of(&kernel_args::shape));
  }

  // A kernel of a whole product starts at the beginning of everything.
  value start(dim kernel_args::*field) const {
    return plan.takes_partials ? jit::argument(field) : value(0);
  }

  // A register that holds `base + a * b`.
  general_register pointer(const value& base, const value& a = 0, const value& b = 1) {
    general_register sum = new_general();
    set_to(code(), sum, base);
    add_to(*this, sum, a, b);
    return sum;
  }

  std::uint32_t sign_bits() const {
    return row_of(plan.b_type).bits == 4 ? 0x88888888 : 0x80808080;
  }

  // Calls `emit` with an operand that has these bits in every lane.
  template <class Emit>
  void with_constant(std::uint32_t bits, Emit emit) const {
    for (const auto& [held_bits, held] : constants) {
      if (held_bits == bits) return emit(all(held));
    }
    emit(words.each(bits));
  }

  // Some CPUs load one zmm vector a cycle, and B needs that.
  void hold(std::uint32_t bits) {
    code().vmovups(all(constants.emplace_back(bits, new_vector()).second), words.each(bits));
  }

  int vector_bytes() const { return words.vector_bytes(); }
  const Xbyak::Xmm& all(const Xbyak::Xmm& vector) const { return words.all(vector); }
  void clear(const Xbyak::Xmm& vector) {
    const Xbyak::Xmm& lane = sized(vector, lane_bytes);
    code().vxorps(lane, lane, lane);
  }
  void add(bool integers, const Xbyak::Xmm& sum, const Xbyak::Operand& term) {
    integers ? code().vpaddd(sum, sum, term) : code().vaddps(sum, sum, term);
  }

  const kernel_plan& plan;
  std::unique_ptr<vector_backend> backend = make_backend(*this, plan.level);
  tile_columns words{*this, *backend, plan.lanes()};
  std::vector<std::pair<std::uint32_t, vector_register>> constants;
  variable row{*this, 0};
  variable column{*this, 0};
};

// A tile of accumulators. The registers are taken in order, so tiles of one width agree on those
// of the rows that they share, and can share the code that ends them.
class accumulators {
 public:
  accumulators(product_function& f, int rows, int vectors)
      : words_(f.words), rows_(rows), vectors_(vectors) {
    for (int i = 0; i < rows * vectors; ++i) registers_.emplace_back(f.new_vector());
  }

  int rows() const { return rows_; }
  int vectors() const { return vectors_; }
  const Xbyak::Xmm& at(int row, int vector) const {
    const int index = row * vectors_ + vector;
    return words_.all(registers_[static_cast<std::size_t>(index)]);
  }

  template <class Emit>
  void for_each(Emit emit) const {
    for (int i = 0; i < rows_ * vectors_; ++i) {
      emit(at(i / vectors_, i % vectors_), i / vectors_, i % vectors_);
    }
  }

  void clear(product_function& f) const {
    for (const vector_register& each : registers_) f.clear(each);
  }

 private:
  const tile_columns& words_;
  int rows_;
  int vectors_;
  vector_list registers_;
};

}  // namespace tilepack::jit

// Exact products without a dot-product instruction.
#pragma once

#include <tilepack/descriptor.hpp>

#include "jit/emit/vector_backend.hpp"

namespace tilepack::jit {

inline constexpr std::uint32_t high_half_bits = 0xFFFF0000;

// The even or the odd elements of `from`, at twice their width. bf16 needs `high_half_bits` in
// every lane of `high_halves`.
inline void widen(assembler& code, const Xbyak::Xmm& to, const Xbyak::Xmm& from, data_type type,
                  bool odd, const Xbyak::Xmm& high_halves) {
  if (type == data_type::bf16) {
    return odd ? code.vandps(to, from, high_halves) : code.vpslld(to, from, 16);
  }
  if (!odd) code.vpsllw(to, from, 8);
  const Xbyak::Xmm& high_bytes = odd ? from : to;
  type == data_type::s8 ? code.vpsraw(to, high_bytes, 8) : code.vpsrlw(to, high_bytes, 8);
}

// Of f32 lanes, or of pairs of 16-bit integers. vpmaddubsw would save the widening, but it
// saturates: 255 * 127 twice is beyond 16 bits.
inline void multiply_add(function& owner, const Xbyak::Xmm& total, const Xbyak::Xmm& a,
                         const Xbyak::Xmm& b, bool is_integer) {
  if (!is_integer) return owner.code().vfmadd231ps(total, a, b);
  const vector_register held = owner.new_vector();
  const Xbyak::Xmm pairs = sized(held, width_bytes(total));
  owner.code().vpmaddwd(pairs, a, b);
  owner.code().vpaddd(total, total, pairs);
}

inline void add(assembler& code, const Xbyak::Xmm& total, const Xbyak::Xmm& addend,
                bool is_integer) {
  is_integer ? code.vpaddd(total, total, addend) : code.vaddps(total, total, addend);
}

}  // namespace tilepack::jit

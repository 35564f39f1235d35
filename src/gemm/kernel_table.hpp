// The kernels that there are. A product takes the first that serves its operands on this CPU.
#pragma once

#include <array>

#include "src/cpu/features.hpp"
#include "src/gemm/kernel_plan.hpp"
#include "src/gemm/product.hpp"

namespace tilepack::multiplying {

// Pairs of A and B, one bit each.
namespace operands {
inline constexpr unsigned floats = 1;       // any that no other kind names, with scales or not
inline constexpr unsigned bf16 = 2;         // both
inline constexpr unsigned bf16_scaled = 4;  // a bf16 A, by a B with scales
inline constexpr unsigned bytes = 8;        // 8-bit integers, of which A may be quantized
inline constexpr unsigned nibbles = 16;     // a quantized A, by 4 bits
inline constexpr unsigned any_floats = floats | bf16 | bf16_scaled;
inline constexpr unsigned integers = bytes | nibbles;

inline unsigned kind_of(data_type a, data_type b, bool quantizes_a) {
  if (quantizes_a || is_byte_integer(a)) return row_of(b).bits == 4 ? nibbles : bytes;
  if (a != data_type::bf16) return floats;
  return b == data_type::bf16 ? bf16 : bf16_scaled;
}
}  // namespace operands

struct kernel_row {
  isa level;
  cpu::feature_set needs;
  unsigned serves;
  dot_method method;
  int mr;
  int vectors;  // NR, in vectors of 32-bit lanes
};

inline constexpr cpu::feature_set avx2_fma{cpu::avx2_core, cpu::feature::fma};
inline constexpr cpu::feature_set avx512_fma{cpu::avx512_core, cpu::feature::fma};
inline constexpr cpu::feature_set avx512_vnni{avx512_fma, cpu::feature::avx512_vnni};
inline constexpr cpu::feature_set avx512_bf16{avx512_vnni, cpu::feature::avx512_bf16};

// Six rows of two ymm or four zmm vectors leave registers for B, A and one product.
inline constexpr auto kernel_table = std::to_array<kernel_row>({
    {isa::amx,
     {avx512_bf16, cpu::amx_core},
     operands::bf16 | operands::bf16_scaled | operands::integers,
     dot_method::tiles,
     32,
     2},
    {isa::avx512_bf16, avx512_bf16, operands::bf16, dot_method::bf16_pairs, 6, 4},
    {isa::avx512_vnni, avx512_vnni, operands::integers, dot_method::byte_quads, 6, 4},
    {isa::avx2_vnni,
     {avx2_fma, cpu::feature::avx_vnni},
     operands::integers,
     dot_method::byte_quads,
     6,
     2},
    {isa::avx512, avx512_fma, operands::any_floats, dot_method::fma, 6, 4},
    {isa::avx512, avx512_fma, operands::bytes, dot_method::word_pairs, 6, 4},
    {isa::avx512, avx512_fma, operands::nibbles, dot_method::byte_pairs, 6, 4},
    {isa::avx2, avx2_fma, operands::any_floats, dot_method::fma, 6, 2},
    {isa::avx2, avx2_fma, operands::bytes, dot_method::word_pairs, 6, 2},
    {isa::avx2, avx2_fma, operands::nibbles, dot_method::byte_pairs, 6, 2},
});

// Null if there is none.
inline const kernel_row* best_kernel(unsigned kind, cpu::feature_set features) {
  for (const kernel_row& row : kernel_table) {
    if ((row.serves & kind) != 0 && features.has(row.needs)) return &row;
  }
  return nullptr;
}

inline const kernel_row* best_kernel(const valid_product& valid, cpu::feature_set features) {
  return best_kernel(operands::kind_of(valid.a_type, valid.b_type(), valid.quantizes_a), features);
}

inline dim nr_of(const kernel_row& row) {
  return dim{row.vectors} * (row.level >= isa::avx512 ? 16 : 8);
}

}  // namespace tilepack::multiplying

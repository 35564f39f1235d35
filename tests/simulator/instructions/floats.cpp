// Arithmetic, comparisons and conversions on f32, done by the host under the thread's MXCSR.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "tests/simulator/fault.hpp"
#include "tests/simulator/instructions/bf16.hpp"
#include "tests/simulator/instructions/elements.hpp"
#include "tests/simulator/instructions/f16.hpp"
#include "tests/simulator/instructions/table.hpp"

namespace tilepack::simulator {
namespace {

float quiet(float nan) {
  return std::bit_cast<float>(std::bit_cast<std::uint32_t>(nan) | 1U << 22);
}

// Of two NaNs the first survives, and the compiler is free to swap the operands.
float add(float a, float b) { return std::isnan(a) ? quiet(a) : a + b; }
float subtract(float a, float b) { return std::isnan(a) ? quiet(a) : a - b; }
float divide(float a, float b) { return std::isnan(a) ? quiet(a) : a / b; }
float multiply_floats(float a, float b) { return std::isnan(a) ? quiet(a) : a * b; }

float add_fused(float sum, float a, float b) { return std::fma(a, b, sum); }

// With a NaN, or two zeros, these give the second.
float maximum(float a, float b) { return a > b ? a : b; }
float minimum(float a, float b) { return a < b ? a : b; }

std::uint32_t add_dot_bf16(std::uint32_t sum, std::uint32_t a, std::uint32_t b) {
  const float with_odd = add_product(flushed(std::bit_cast<float>(sum)), odd_of(a), odd_of(b));
  return std::bit_cast<std::uint32_t>(add_product(with_odd, even_of(a), even_of(b)));
}

std::uint32_t unordered(float a, float b) { return std::isunordered(a, b) ? ~0U : 0U; }

// The write mask is and-ed into the result.
void compare_into_mask(machine& m, const instruction& i) {
  instruction as_vector = i;  // A masked read counts the elements of the first operand.
  as_vector.operands[0] = i.operands[1];
  const auto a = read_elements<float>(m, as_vector, 1);
  const auto b = read_elements<float>(m, as_vector, 2);
  std::uint64_t result = 0;
  for (std::size_t n = 0; n < i.operands[1].bytes / sizeof(float); ++n) {
    result |= unordered(a[n], b[n]) & 1U << n;
  }
  if (i.write_mask != 0) result &= m.registers.masks[i.write_mask];
  m.registers.masks[i.operands[0].number] = result;
}

void compare(machine& m, const instruction& i) {
  constexpr std::uint64_t unordered_predicate = 3;
  if (i.immediate != unordered_predicate) throw fault(unknown_form);
  if (i.operands[0].kind == operand_kind::mask) return compare_into_mask(m, i);
  each<float, unordered, 1, 2>(m, i);
}

// Zero says that no two elements are both negative, and carry that no second one alone is.
void test_signs(machine& m, const instruction& i) {
  const auto a = read_elements<std::int32_t>(m, i, 0);
  const auto b = read_elements<std::int32_t>(m, i, 1);
  m.flags = flag::zero | flag::carry;
  m.defined_flags = flag::all;
  for (std::size_t n = 0; n < i.operands[0].bytes / sizeof(float); ++n) {
    if (b[n] < 0) m.flags &= ~(a[n] < 0 ? flag::zero : flag::carry);
  }
}

std::int32_t blend(std::int32_t a, std::int32_t b, std::int32_t selector) {
  return selector < 0 ? b : a;
}

// Unlike std::nearbyint, it ignores the thread's rounding mode.
float nearest_even(float value) {
  if (std::isnan(value)) return quiet(value);
  if (std::isinf(value)) return value;
  return std::copysign(value - std::remainder(value, 1.0F), value);
}

void round_to_whole(machine& m, const instruction& i) {
  constexpr std::uint64_t suppress_inexact = 8;
  if ((i.immediate & ~suppress_inexact) != 0) throw fault(unknown_form);
  each<float, nearest_even, 1>(m, i);
}

float from_integer(std::int32_t value) { return static_cast<float>(value); }

std::int32_t truncated(float value) {
  return std::fabs(value) < 0x1p31F ? static_cast<std::int32_t>(value)
                                    : std::numeric_limits<std::int32_t>::min();
}

std::int32_t rounded(float value) {
  return std::fabs(value) < 0x1p31F ? static_cast<std::int32_t>(std::lrint(value))
                                    : std::numeric_limits<std::int32_t>::min();
}

void widen_f16(machine& m, const instruction& i) {
  write_each(m, i, widened_f16, read_elements<std::uint16_t>(m, i, 1));
}

void narrow_to_f16(machine& m, const instruction& i) {
  if (i.immediate != 0 || i.operands[0].kind != operand_kind::vector) throw fault(unknown_form);
  const auto singles = read_elements<std::uint32_t>(m, i, 1);
  write_each(m, i, narrowed_to_f16, singles);
  // An xmm source fills only half of its destination, and the rest is cleared whatever the mask.
  vector_value& target = m.registers.vectors[i.operands[0].number];
  std::fill(target.begin() + i.operands[1].bytes / 2, target.end(), 0);
}

constexpr auto float_rows = std::to_array<table_row>({
    {ZYDIS_MNEMONIC_VADDPS, each<float, add, 1, 2>, 4},
    {ZYDIS_MNEMONIC_VSUBPS, each<float, subtract, 1, 2>, 4},
    {ZYDIS_MNEMONIC_VDIVPS, each<float, divide, 1, 2>, 4},
    {ZYDIS_MNEMONIC_VMULPS, each<float, multiply_floats, 1, 2>, 4},
    {ZYDIS_MNEMONIC_VMAXPS, each<float, maximum, 1, 2>, 4},
    {ZYDIS_MNEMONIC_VMINPS, each<float, minimum, 1, 2>, 4},
    {ZYDIS_MNEMONIC_VFMADD231PS, each<float, add_fused, 0, 1, 2>, 4},
    {ZYDIS_MNEMONIC_VFMADD213PS, each<float, add_fused, 2, 1, 0>, 4},
    {ZYDIS_MNEMONIC_VDPBF16PS, each<std::uint32_t, add_dot_bf16, 0, 1, 2>, 4},
    {ZYDIS_MNEMONIC_VCMPPS, compare, 4},
    {ZYDIS_MNEMONIC_VTESTPS, test_signs, 4},
    {ZYDIS_MNEMONIC_VBLENDVPS, each<std::int32_t, blend, 1, 2, 3>},
    {ZYDIS_MNEMONIC_VROUNDPS, round_to_whole},
    {ZYDIS_MNEMONIC_VRNDSCALEPS, round_to_whole, 4},
    {ZYDIS_MNEMONIC_VCVTPH2PS, widen_f16, 4},
    {ZYDIS_MNEMONIC_VCVTPS2PH, narrow_to_f16, 2},
    {ZYDIS_MNEMONIC_VCVTPS2DQ, each<float, rounded, 1>, 4},
    {ZYDIS_MNEMONIC_VCVTDQ2PS, each<std::int32_t, from_integer, 1>, 4},
    {ZYDIS_MNEMONIC_VCVTTPS2DQ, each<float, truncated, 1>, 4},
});

}  // namespace

std::span<const table_row> float_instructions() { return float_rows; }

}  // namespace tilepack::simulator

// Instructions that move elements between 128-bit lanes: permutes and widening.
#include <simde/x86/avx2.h>
#include <simde/x86/avx512/permutex2var.h>
#include <simde/x86/avx512/permutexvar.h>
#include <simde/x86/avx512/shuffle.h>

#include <cstddef>

#include "tests/simulator/fault.hpp"
#include "tests/simulator/instructions/simde_values.hpp"
#include "tests/simulator/instructions/table.hpp"
#include "tests/simulator/instructions/vector_operands.hpp"

namespace tilepack::simulator {
namespace {

// Stands for a width that the instruction does not have, and that the decoder never gives.
constexpr std::nullptr_t absent = nullptr;

template <auto Function, typename... Arguments>
void write_result(machine& m, const instruction& i, const Arguments&... arguments) {
  if constexpr (!requires { Function(arguments...); }) {
    throw fault(unknown_form);
  } else {
    vector_value result{};
    put(result, Function(arguments...));
    write_vector(m, i, result);
  }
}

template <auto Xmm, auto Ymm, auto Zmm, typename... Arguments>
void write_at_width(machine& m, const instruction& i, const Arguments&... arguments) {
  if (i.operands[0].bytes == 16) return write_result<Xmm>(m, i, arguments...);
  if (i.operands[0].bytes == 32) return write_result<Ymm>(m, i, arguments...);
  write_result<Zmm>(m, i, arguments...);
}

simde_argument register_operand(const machine& m, const instruction& i, std::size_t position) {
  return simde_argument(m.registers.vectors[i.operands[position].number]);
}

int immediate(const instruction& i) { return static_cast<std::uint8_t>(i.immediate); }

// The operands are: result, indices, table.
template <auto Xmm, auto Ymm, auto Zmm>
void permute(machine& m, const instruction& i) {
  const vector_value table = read_whole(m, i, i.operands[2]);
  write_at_width<Xmm, Ymm, Zmm>(m, i, register_operand(m, i, 1), simde_argument(table));
}

// The operands are: first table and result, indices, second table.
template <auto Xmm, auto Ymm, auto Zmm>
void permute_two_tables(machine& m, const instruction& i) {
  const vector_value second = read_whole(m, i, i.operands[2]);
  write_at_width<Xmm, Ymm, Zmm>(m, i, register_operand(m, i, 0), register_operand(m, i, 1),
                                simde_argument(second));
}

template <auto Ymm, auto Zmm>
void select_lanes(machine& m, const instruction& i) {
  const vector_value second = read_whole(m, i, i.operands[2]);
  write_at_width<absent, Ymm, Zmm>(m, i, register_operand(m, i, 1), simde_argument(second),
                                   immediate(i));
}

// Each 256-bit half is permuted alone, by the same immediate.
void permute_quadwords(machine& m, const instruction& i) {
  if (i.operands[2].kind != operand_kind::immediate) throw fault(unknown_form);
  const vector_value source = read_whole(m, i, i.operands[1]);
  vector_value result{};
  for (std::size_t first = 0; first < i.operands[0].bytes; first += 32) {
    put(result, (simde_mm256_permute4x64_epi64)(simde_argument(source, first), immediate(i)),
        first);
  }
  write_vector(m, i, result);
}

// SIMDe lacks the 512-bit forms, so each lane of the result is made by the 128-bit one.
template <auto Function, std::size_t SourceElementBytes>
void widen(machine& m, const instruction& i) {
  const vector_value source = read_enabled(m, i, i.operands[1], SourceElementBytes);
  vector_value result{};
  for (std::size_t first = 0; first < i.operands[0].bytes; first += 16) {
    const std::size_t source_first = first / i.element_bytes * SourceElementBytes;
    put(result, Function(simde_argument(source, source_first)), first);
  }
  write_vector(m, i, result);
}

constexpr auto cross_lane_rows = std::to_array<table_row>({
    {ZYDIS_MNEMONIC_VPERMB,
     permute<simde_mm_permutexvar_epi8, simde_mm256_permutexvar_epi8, simde_mm512_permutexvar_epi8>,
     1},
    {ZYDIS_MNEMONIC_VPERMW,
     permute<simde_mm_permutexvar_epi16, simde_mm256_permutexvar_epi16,
             simde_mm512_permutexvar_epi16>,
     2},
    {ZYDIS_MNEMONIC_VPERMD,
     permute<absent, simde_mm256_permutexvar_epi32, simde_mm512_permutexvar_epi32>, 4},
    {ZYDIS_MNEMONIC_VPERMQ, permute_quadwords, 8},
    {ZYDIS_MNEMONIC_VPERMT2B,
     permute_two_tables<simde_mm_permutex2var_epi8, simde_mm256_permutex2var_epi8,
                        simde_mm512_permutex2var_epi8>,
     1},
    {ZYDIS_MNEMONIC_VPERMT2W,
     permute_two_tables<simde_mm_permutex2var_epi16, simde_mm256_permutex2var_epi16,
                        simde_mm512_permutex2var_epi16>,
     2},
    {ZYDIS_MNEMONIC_VPERMT2D,
     permute_two_tables<simde_mm_permutex2var_epi32, simde_mm256_permutex2var_epi32,
                        simde_mm512_permutex2var_epi32>,
     4},
    {ZYDIS_MNEMONIC_VPERMT2Q,
     permute_two_tables<simde_mm_permutex2var_epi64, simde_mm256_permutex2var_epi64,
                        simde_mm512_permutex2var_epi64>,
     8},
    {ZYDIS_MNEMONIC_VPERM2I128, select_lanes<simde_mm256_permute2x128_si256, absent>},
    {ZYDIS_MNEMONIC_VSHUFI32X4, select_lanes<simde_mm256_shuffle_i32x4, simde_mm512_shuffle_i32x4>,
     4},
    {ZYDIS_MNEMONIC_VPMOVZXBW, widen<simde_mm_cvtepu8_epi16, 1>, 2},
    {ZYDIS_MNEMONIC_VPMOVSXBW, widen<simde_mm_cvtepi8_epi16, 1>, 2},
    {ZYDIS_MNEMONIC_VPMOVZXBD, widen<simde_mm_cvtepu8_epi32, 1>, 4},
    {ZYDIS_MNEMONIC_VPMOVSXBD, widen<simde_mm_cvtepi8_epi32, 1>, 4},
    {ZYDIS_MNEMONIC_VPMOVZXWD, widen<simde_mm_cvtepu16_epi32, 2>, 4},
});

}  // namespace

std::span<const table_row> cross_lane_instructions() { return cross_lane_rows; }

}  // namespace tilepack::simulator

// Instructions that treat each 128-bit lane alike. All widths share SIMDe's 128-bit function, so
// an AVX2 host checks the code that the 512-bit forms run.
#include <simde/x86/sse4.1.h>

#include "tests/simulator/fault.hpp"
#include "tests/simulator/instructions/simde_values.hpp"
#include "tests/simulator/instructions/table.hpp"
#include "tests/simulator/instructions/vector_operands.hpp"

namespace tilepack::simulator {
namespace {

constexpr std::size_t lane_bytes = 16;

template <auto Function>
void apply_to_lanes(machine& m, const instruction& i, const vector_value& b) {
  const vector_value& a = m.registers.vectors[i.operands[1].number];
  vector_value result{};
  for (std::size_t first = 0; first < i.operands[0].bytes; first += lane_bytes) {
    put(result, Function(simde_argument(a, first), simde_argument(b, first)), first);
  }
  write_vector(m, i, result);
}

template <auto Function>
void elementwise(machine& m, const instruction& i) {
  apply_to_lanes<Function>(m, i, read_enabled(m, i, i.operands[2], i.element_bytes));
}

template <auto Function>
void compare(machine& m, const instruction& i) {
  if (i.operands[0].kind == operand_kind::mask) throw fault(unknown_form);
  elementwise<Function>(m, i);
}

template <auto Function>
void shuffle(machine& m, const instruction& i) {
  apply_to_lanes<Function>(m, i, read_whole(m, i, i.operands[2]));
}

// Each lane takes the next `LaneBits` of the immediate; with 8, they all take the same.
template <auto Function, std::size_t LaneBits>
void select(machine& m, const instruction& i) {
  const vector_value& a = m.registers.vectors[i.operands[1].number];
  const vector_value b = read_whole(m, i, i.operands[2]);
  vector_value result{};
  for (std::size_t first = 0; first < i.operands[0].bytes; first += lane_bytes) {
    const std::size_t used_bits = first / lane_bytes * LaneBits % 8;
    const auto control = static_cast<int>((i.immediate >> used_bits) % (1U << LaneBits));
    put(result, Function(simde_argument(a, first), simde_argument(b, first), control), first);
  }
  write_vector(m, i, result);
}

// Each lane is a window into those of `high` and `low`, side by side and followed by zeros.
void write_shifted_lanes(machine& m, const instruction& i, const vector_value& high,
                         const vector_value& low) {
  const std::size_t count = static_cast<std::uint8_t>(i.immediate);
  vector_value result{};
  for (std::size_t n = 0; n < i.operands[0].bytes; ++n) {
    const std::size_t position = n % lane_bytes + count;
    if (position < lane_bytes) {
      result[n] = low[n + count];
    } else if (position < 2 * lane_bytes) {
      result[n] = high[n + count - lane_bytes];
    }
  }
  write_vector(m, i, result);
}

void align_bytes(machine& m, const instruction& i) {
  write_shifted_lanes(m, i, read_whole(m, i, i.operands[1]), read_whole(m, i, i.operands[2]));
}

void shift_bytes_right(machine& m, const instruction& i) {
  write_shifted_lanes(m, i, {}, read_whole(m, i, i.operands[1]));
}

constexpr auto in_lane_rows = std::to_array<table_row>({
    {ZYDIS_MNEMONIC_VPXOR, elementwise<simde_mm_xor_si128>},
    {ZYDIS_MNEMONIC_VPXORD, elementwise<simde_mm_xor_si128>, 4},
    {ZYDIS_MNEMONIC_VPOR, elementwise<simde_mm_or_si128>},
    {ZYDIS_MNEMONIC_VPAND, elementwise<simde_mm_and_si128>},
    {ZYDIS_MNEMONIC_VXORPS, elementwise<simde_mm_xor_si128>, 4},
    {ZYDIS_MNEMONIC_VANDPS, elementwise<simde_mm_and_si128>, 4},
    {ZYDIS_MNEMONIC_VORPS, elementwise<simde_mm_or_si128>, 4},
    {ZYDIS_MNEMONIC_VANDNPS, elementwise<simde_mm_andnot_si128>, 4},
    {ZYDIS_MNEMONIC_VPMAXSW, elementwise<simde_mm_max_epi16>, 2},
    {ZYDIS_MNEMONIC_VPMINSW, elementwise<simde_mm_min_epi16>, 2},
    {ZYDIS_MNEMONIC_VPSUBUSW, elementwise<simde_mm_subs_epu16>, 2},
    {ZYDIS_MNEMONIC_VPMAXUW, elementwise<simde_mm_max_epu16>, 2},
    {ZYDIS_MNEMONIC_VPMINUW, elementwise<simde_mm_min_epu16>, 2},
    {ZYDIS_MNEMONIC_VPMAXUD, elementwise<simde_mm_max_epu32>, 4},
    {ZYDIS_MNEMONIC_VPMINUD, elementwise<simde_mm_min_epu32>, 4},
    {ZYDIS_MNEMONIC_VPMAXSD, elementwise<simde_mm_max_epi32>, 4},
    {ZYDIS_MNEMONIC_VPMINSD, elementwise<simde_mm_min_epi32>, 4},
    {ZYDIS_MNEMONIC_VPMULDQ, elementwise<simde_mm_mul_epi32>, 8},
    {ZYDIS_MNEMONIC_VPCMPEQD, compare<simde_mm_cmpeq_epi32>, 4},
    {ZYDIS_MNEMONIC_VPACKSSDW, shuffle<simde_mm_packs_epi32>, 2},
    {ZYDIS_MNEMONIC_VPACKSSWB, shuffle<simde_mm_packs_epi16>, 1},
    {ZYDIS_MNEMONIC_VPACKUSDW, shuffle<simde_mm_packus_epi32>, 2},
    {ZYDIS_MNEMONIC_VPACKUSWB, shuffle<simde_mm_packus_epi16>, 1},
    {ZYDIS_MNEMONIC_VPUNPCKLBW, shuffle<simde_mm_unpacklo_epi8>, 1},
    {ZYDIS_MNEMONIC_VPUNPCKHBW, shuffle<simde_mm_unpackhi_epi8>, 1},
    {ZYDIS_MNEMONIC_VPUNPCKLWD, shuffle<simde_mm_unpacklo_epi16>, 2},
    {ZYDIS_MNEMONIC_VPUNPCKHWD, shuffle<simde_mm_unpackhi_epi16>, 2},
    {ZYDIS_MNEMONIC_VPUNPCKLDQ, shuffle<simde_mm_unpacklo_epi32>, 4},
    {ZYDIS_MNEMONIC_VPUNPCKHDQ, shuffle<simde_mm_unpackhi_epi32>, 4},
    {ZYDIS_MNEMONIC_VPUNPCKLQDQ, shuffle<simde_mm_unpacklo_epi64>, 8},
    {ZYDIS_MNEMONIC_VPUNPCKHQDQ, shuffle<simde_mm_unpackhi_epi64>, 8},
    {ZYDIS_MNEMONIC_VPSHUFB, shuffle<simde_mm_shuffle_epi8>, 1},
    {ZYDIS_MNEMONIC_VPALIGNR, align_bytes, 1},
    {ZYDIS_MNEMONIC_VPSRLDQ, shift_bytes_right},
    {ZYDIS_MNEMONIC_VSHUFPS, select<simde_mm_shuffle_ps, 8>, 4},
    {ZYDIS_MNEMONIC_VSHUFPD, select<simde_mm_shuffle_pd, 2>, 8},
    {ZYDIS_MNEMONIC_VBLENDPS, select<simde_mm_blend_ps, 4>},
    {ZYDIS_MNEMONIC_VPBLENDD, select<simde_mm_blend_ps, 4>},
});

}  // namespace

std::span<const table_row> in_lane_instructions() { return in_lane_rows; }

}  // namespace tilepack::simulator

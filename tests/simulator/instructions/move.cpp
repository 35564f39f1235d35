// Vector and mask instructions that only copy bytes: moves, inserts, extracts and broadcasts.
#include <algorithm>
#include <cstring>

#include "tests/simulator/fault.hpp"
#include "tests/simulator/instructions/scalar_operands.hpp"
#include "tests/simulator/instructions/table.hpp"
#include "tests/simulator/instructions/vector_operands.hpp"

namespace tilepack::simulator {
namespace {

void move(machine& m, const instruction& i) {
  write_vector(m, i, read_enabled(m, i, i.operands[1], i.element_bytes));
}

void move_aligned(machine& m, const instruction& i) {
  // Between registers the address is zero.
  if (effective_address(m, i) % i.operands[0].bytes != 0) throw fault("a misaligned address");
  move(m, i);
}

void move_streaming(machine& m, const instruction& i) {
  move_aligned(m, i);
  m.memory.count(&observation::streaming_stores);
  m.needs_sfence = true;
}

// Writes `bytes` of `source`, zero-extended, to a destination of any kind.
void write_part(machine& m, const instruction& i, const std::uint8_t* source, std::size_t bytes) {
  vector_value part{};
  std::memcpy(part.data(), source, bytes);
  if (i.operands[0].kind == operand_kind::general) {
    std::memcpy(&m.registers.general[i.operands[0].number], part.data(), sizeof(std::uint64_t));
  } else {
    write_vector(m, i, part);
  }
}

void move_element(machine& m, const instruction& i) {
  write_part(m, i, read_whole(m, i, i.operands[1]).data(), i.element_bytes);
}

void store_high_half(machine& m, const instruction& i) {
  if (i.operands[0].kind != operand_kind::memory) throw fault(unknown_form);
  write_part(m, i, &m.registers.vectors[i.operands[1].number][8], 8);
}

// The mask chooses between the sources, so the old destination never shows.
void blend_by_mask(machine& m, const instruction& i) {
  const vector_value chosen = read_enabled(m, i, i.operands[2], i.element_bytes);
  m.registers.vectors[i.operands[0].number] = m.registers.vectors[i.operands[1].number];
  write_vector(m, i, chosen);
}

// In both of these, the immediate's spare high bits are ignored.
template <std::size_t PartBytes>
void insert(machine& m, const instruction& i) {
  vector_value result = read_whole(m, i, i.operands[1]);
  const std::size_t first = i.immediate * PartBytes & (i.operands[0].bytes - 1U);
  std::memcpy(&result[first], read_whole(m, i, i.operands[2]).data(), PartBytes);
  write_vector(m, i, result);
}

template <std::size_t PartBytes>
void extract(machine& m, const instruction& i) {
  // Exception class E6NF: unlike a masked move, it is no way to write a tail.
  if (i.write_mask != 0 && i.operands[0].kind == operand_kind::memory) {
    throw fault("a masked extract to memory, which may fault on masked-off elements");
  }
  const std::size_t first = i.immediate * PartBytes & (i.operands[1].bytes - 1U);
  write_part(m, i, &m.registers.vectors[i.operands[1].number][first], PartBytes);
}

template <std::size_t PartBytes>
void broadcast(machine& m, const instruction& i) {
  write_vector(m, i, repeat(read_enabled(m, i, i.operands[1], i.element_bytes), PartBytes));
}

void move_mask(machine& m, const instruction& i) {
  const operand& from = i.operands[1];
  const std::uint64_t value = truncate(
      from.kind == operand_kind::mask ? m.registers.masks[from.number] : read_scalar(m, i, from),
      i.element_bytes);
  if (i.operands[0].kind == operand_kind::mask) {
    m.registers.masks[i.operands[0].number] = value;
  } else {
    write_scalar(m, i, value);
  }
}

// It does not reach zmm16 to zmm31.
void zero_upper(machine& m, const instruction& /*i*/) {
  for (std::size_t number = 0; number < 16; ++number) {
    vector_value& vector = m.registers.vectors[number];
    std::fill(vector.begin() + 16, vector.end(), 0);
  }
  m.needs_vzeroupper = false;
}

constexpr auto move_rows = std::to_array<table_row>({
    {ZYDIS_MNEMONIC_VMOVD, move_element, 4},
    {ZYDIS_MNEMONIC_VMOVQ, move_element, 8},
    {ZYDIS_MNEMONIC_VMOVDQU, move},
    {ZYDIS_MNEMONIC_VMOVUPS, move, 4},
    {ZYDIS_MNEMONIC_VMOVDQU8, move, 1},
    {ZYDIS_MNEMONIC_VMOVDQU16, move, 2},
    {ZYDIS_MNEMONIC_VMOVDQU32, move, 4},
    {ZYDIS_MNEMONIC_VMOVDQU64, move, 8},
    {ZYDIS_MNEMONIC_VMOVDQA, move_aligned},
    {ZYDIS_MNEMONIC_VMOVNTDQ, move_streaming},
    {ZYDIS_MNEMONIC_VMOVHPS, store_high_half},
    {ZYDIS_MNEMONIC_VBLENDMPS, blend_by_mask, 4},
    {ZYDIS_MNEMONIC_VPINSRB, insert<1>},
    {ZYDIS_MNEMONIC_VPINSRW, insert<2>},
    {ZYDIS_MNEMONIC_VPINSRD, insert<4>},
    {ZYDIS_MNEMONIC_VPINSRQ, insert<8>},
    {ZYDIS_MNEMONIC_VINSERTI128, insert<16>},
    {ZYDIS_MNEMONIC_VINSERTI32X4, insert<16>, 4},
    {ZYDIS_MNEMONIC_VINSERTI64X4, insert<32>, 8},
    {ZYDIS_MNEMONIC_VPEXTRB, extract<1>},
    {ZYDIS_MNEMONIC_VPEXTRW, extract<2>},
    {ZYDIS_MNEMONIC_VPEXTRD, extract<4>},
    {ZYDIS_MNEMONIC_VPEXTRQ, extract<8>},
    {ZYDIS_MNEMONIC_VEXTRACTI128, extract<16>},
    {ZYDIS_MNEMONIC_VEXTRACTI32X4, extract<16>, 4},
    {ZYDIS_MNEMONIC_VPBROADCASTB, broadcast<1>, 1},
    {ZYDIS_MNEMONIC_VPBROADCASTW, broadcast<2>, 2},
    {ZYDIS_MNEMONIC_VPBROADCASTD, broadcast<4>, 4},
    {ZYDIS_MNEMONIC_VPBROADCASTQ, broadcast<8>, 8},
    {ZYDIS_MNEMONIC_VBROADCASTSS, broadcast<4>, 4},
    {ZYDIS_MNEMONIC_VBROADCASTI128, broadcast<16>},
    {ZYDIS_MNEMONIC_VBROADCASTI32X4, broadcast<16>, 4},
    {ZYDIS_MNEMONIC_KMOVW, move_mask, 2},
    {ZYDIS_MNEMONIC_KMOVD, move_mask, 4},
    {ZYDIS_MNEMONIC_KMOVQ, move_mask, 8},
    {ZYDIS_MNEMONIC_VZEROUPPER, zero_upper},
});

}  // namespace

std::span<const table_row> move_instructions() { return move_rows; }

}  // namespace tilepack::simulator

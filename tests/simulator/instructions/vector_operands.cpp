#include "tests/simulator/instructions/vector_operands.hpp"

#include <bit>
#include <cstring>

#include "tests/simulator/instructions/scalar_operands.hpp"

namespace tilepack::simulator {
namespace {

std::uint64_t enabled_elements(const machine& m, const instruction& i) {
  return m.registers.masks[i.write_mask] & low_bits(i.operands[0].bytes / i.element_bytes);
}

// Calls `visit(first_byte, bytes)` for each run of set bits.
template <typename Visit>
void for_each_run(std::uint64_t elements, std::size_t element_bytes, const Visit& visit) {
  while (elements != 0) {
    const auto first = static_cast<std::size_t>(std::countr_zero(elements));
    const auto count = static_cast<std::size_t>(std::countr_one(elements >> first));
    visit(first * element_bytes, count * element_bytes);
    elements &= ~low_bits(first + count);
  }
}

void store(machine& m, const instruction& i, const vector_value& value) {
  if (i.write_mask == 0) {
    m.memory.write(locate(m, i, i.operands[0].bytes), value.data());
    return;
  }
  m.memory.count(&observation::masked_accesses);
  for_each_run(enabled_elements(m, i), i.element_bytes, [&](std::size_t first, std::size_t bytes) {
    m.memory.write(locate(m, i, bytes, first), &value[first]);
  });
}

}  // namespace

vector_value repeat(vector_value value, std::size_t bytes) {
  for (; bytes < value.size(); bytes *= 2) std::memcpy(&value[bytes], value.data(), bytes);
  return value;
}

vector_value read_whole(machine& m, const instruction& i, const operand& from) {
  if (from.kind == operand_kind::vector) return m.registers.vectors[from.number];
  vector_value value{};
  if (from.kind == operand_kind::general) {
    std::memcpy(value.data(), &m.registers.general[from.number], sizeof(std::uint64_t));
    return value;
  }
  m.memory.read(locate(m, i, from.bytes), value.data());
  return i.broadcast ? repeat(value, from.bytes) : value;
}

vector_value read_enabled(machine& m, const instruction& i, const operand& from,
                          std::size_t source_element_bytes) {
  if (from.kind != operand_kind::memory || i.write_mask == 0) return read_whole(m, i, from);
  m.memory.count(&observation::masked_accesses);
  const std::size_t count = from.bytes / source_element_bytes;
  std::uint64_t needed = enabled_elements(m, i);
  for (std::size_t half = 32; half >= count; half /= 2) {
    needed = (needed | needed >> half) & low_bits(half);
  }
  vector_value value{};
  for_each_run(needed, source_element_bytes, [&](std::size_t first, std::size_t bytes) {
    m.memory.read(locate(m, i, bytes, first), &value[first]);
  });
  return i.broadcast ? repeat(value, from.bytes) : value;
}

void write_vector(machine& m, const instruction& i, const vector_value& value) {
  const operand& to = i.operands[0];
  if (to.kind == operand_kind::memory) {
    store(m, i, value);
    return;
  }
  vector_value& target = m.registers.vectors[to.number];
  if (i.write_mask == 0) {
    target = value;
  } else {
    if (i.zeroing) target = {};
    for_each_run(enabled_elements(m, i), i.element_bytes,
                 [&](std::size_t first, std::size_t bytes) {
                   std::memcpy(&target[first], &value[first], bytes);
                 });
  }
  if (to.bytes <= 16) std::memset(&target[16], 0, 16);
  if (to.bytes <= 32) std::memset(&target[32], 0, 32);
}

}  // namespace tilepack::simulator

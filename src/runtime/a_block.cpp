#include "src/runtime/a_block.hpp"

#include <array>
#include <cstring>

#include "src/layout/data_types.hpp"

namespace tilepack::runtime {
namespace {

// Each `Pair` of elements leaves its first in `even` at twice the width, and its second likewise in
// `odd`. Compilers vectorise this.
template <class Pair, class Even, class Odd>
void split_pairs(std::byte* __restrict even, std::byte* __restrict odd,
                 const std::byte* __restrict from, dim bytes, Even first_of, Odd second_of) {
  for (dim at = 0; at < bytes; at += dim{sizeof(Pair)}) {
    Pair pair;
    std::memcpy(&pair, from + at, sizeof pair);
    const auto first = static_cast<Pair>(first_of(pair));
    const auto second = static_cast<Pair>(second_of(pair));
    std::memcpy(even + at, &first, sizeof first);
    std::memcpy(odd + at, &second, sizeof second);
  }
}

void widen(std::byte* even, std::byte* odd, const std::byte* from, dim bytes, data_type type) {
  const auto high_byte = [](auto pair) { return pair >> 8; };
  if (type == data_type::bf16) {
    split_pairs<std::uint32_t>(
        even, odd, from, bytes, [](auto pair) { return pair << 16; },
        [](auto pair) { return pair & 0xFFFF0000; });
  } else if (type == data_type::s8) {
    split_pairs<std::int16_t>(
        even, odd, from, bytes, [](auto pair) { return ((pair & 0xFF) ^ 0x80) - 0x80; }, high_byte);
  } else {
    split_pairs<std::uint16_t>(
        even, odd, from, bytes, [](auto pair) { return pair & 0xFF; }, high_byte);
  }
}

}  // namespace

void copy_padded(std::byte* to, const std::byte* from, dim bytes, dim padded_bytes) {
  std::memcpy(to, from, static_cast<std::size_t>(bytes));
  std::memset(to + bytes, 0, static_cast<std::size_t>(padded_bytes - bytes));
}

a_block prepare_a(const plan::gemm_plan& plan, const a_rows& source, dim rows, const k_split& k,
                  bool copies, std::byte* scratch) {
  const dim body_bytes = k.bytes - k.tail_bytes;
  const bool widens = plan.family.method == plan::dot_method::widened;
  if (!copies && !widens) {
    std::byte* tail = scratch + plan.scratch.a_tail;
    for (dim row = 0; k.tail_bytes != 0 && row < rows; ++row) {
      copy_padded(tail + row * plan::line_bytes,
                  source.first + row * source.line_bytes + body_bytes, k.tail_bytes, k.step_bytes);
    }
    return {source, {tail, plan::line_bytes}};
  }

  std::byte* copy = scratch + plan.scratch.a_copy;
  const dim padded_bytes = body_bytes + (k.tail_bytes != 0 ? k.step_bytes : 0);
  for (dim row = 0; row < rows; ++row) {
    std::byte* line = copy + row * plan.a_copy_line_bytes;
    const std::byte* from = source.first + row * source.line_bytes;
    if (!widens) {
      copy_padded(line, from, k.bytes, padded_bytes);
      continue;
    }
    std::byte* odd = line + plan.family.odd_plane_bytes;
    widen(line, odd, from, body_bytes, plan.family.a_type);
    if (k.tail_bytes == 0) continue;
    std::array<std::byte, layout::group_bytes> group{};
    copy_padded(group.data(), from + body_bytes, k.tail_bytes, layout::group_bytes);
    widen(line + body_bytes, odd + body_bytes, group.data(), layout::group_bytes,
          plan.family.a_type);
  }
  return {{copy, plan.a_copy_line_bytes}, {copy + body_bytes, plan.a_copy_line_bytes}};
}

std::uint32_t sum_of_row(const std::byte* row, dim elements, data_type type) {
  // A signed byte with its sign bit flipped is the unsigned one that is 128 larger.
  const std::uint32_t flip = type == data_type::s8 ? 0x80 : 0;
  std::uint32_t sum = 0;
  for (dim i = 0; i < elements; ++i) sum += static_cast<std::uint8_t>(row[i] ^ std::byte(flip));
  return sum - flip * static_cast<std::uint32_t>(elements);
}

}  // namespace tilepack::runtime

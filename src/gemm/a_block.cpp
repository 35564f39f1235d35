#include "src/gemm/a_block.hpp"

#include <array>
#include <cstring>

#include "src/core/data_types.hpp"

namespace tilepack::multiplying {
namespace {

// Each group becomes two: its even elements at twice their width, and then its odd ones. Compilers
// vectorise this.
template <class Even, class Odd>
void split_groups(std::byte* __restrict to, const std::byte* __restrict from, dim bytes,
                  Even even_of, Odd odd_of) {
  for (dim at = 0; at < bytes; at += group_bytes) {
    std::uint32_t group;
    std::memcpy(&group, from + at, sizeof group);
    const std::uint32_t even = even_of(group);
    const std::uint32_t odd = odd_of(group);
    std::memcpy(to + 2 * at, &even, sizeof even);
    std::memcpy(to + 2 * at + group_bytes, &odd, sizeof odd);
  }
}

void widen(std::byte* to, const std::byte* from, dim bytes, data_type type) {
  if (type == data_type::bf16) {
    return split_groups(
        to, from, bytes, [](std::uint32_t group) { return group << 16; },
        [](std::uint32_t group) { return group & 0xFFFF0000; });
  }
  const auto split_bytes = [&](auto even_of) {
    split_groups(to, from, bytes, even_of,
                 [&](std::uint32_t group) { return even_of(group >> 8); });
  };
  if (type == data_type::u8)
    return split_bytes([](std::uint32_t group) { return group & 0x00FF00FF; });
  split_bytes([](std::uint32_t group) {
    const std::uint32_t signs = group & 0x00800080;
    return (group & 0x00FF00FF) | ((signs << 9) - (signs << 1));  // 0x80 becomes 0xFF00
  });
}

}  // namespace

void copy_padded(std::byte* to, const std::byte* from, dim bytes, dim padded_bytes) {
  std::memcpy(to, from, static_cast<std::size_t>(bytes));
  std::memset(to + bytes, 0, static_cast<std::size_t>(padded_bytes - bytes));
}

a_block prepare_a(const gemm_plan& plan, const a_rows& source, dim rows, const k_split& k,
                  bool copies, std::byte* scratch) {
  const dim body_bytes = k.bytes - k.tail_bytes;
  const bool widens = plan.family.method == dot_method::widened;
  if (!copies && !widens) {
    std::byte* tail = scratch + plan.scratch.a_tail;
    for (dim row = 0; k.tail_bytes != 0 && row < rows; ++row) {
      copy_padded(tail + row * cache_line_bytes,
                  source.first + row * source.line_bytes + body_bytes, k.tail_bytes, k.step_bytes);
    }
    return {source, {tail, cache_line_bytes}};
  }

  std::byte* copy = scratch + plan.scratch.a_copy;
  const dim tail_offset = body_bytes * plan.family.a_growth();
  const dim padded_bytes = body_bytes + (k.tail_bytes != 0 ? k.step_bytes : 0);
  const dim line_bytes = a_copy_line_bytes(plan.family, padded_bytes);
  for (dim row = 0; row < rows; ++row) {
    std::byte* line = copy + row * line_bytes;
    const std::byte* from = source.first + row * source.line_bytes;
    if (!widens) {
      copy_padded(line, from, k.bytes, padded_bytes);
      continue;
    }
    widen(line, from, body_bytes, plan.family.a_type);
    if (k.tail_bytes == 0) continue;
    std::array<std::byte, group_bytes> group{};
    copy_padded(group.data(), from + body_bytes, k.tail_bytes, group_bytes);
    widen(line + tail_offset, group.data(), group_bytes, plan.family.a_type);
  }
  return {{copy, line_bytes}, {copy + tail_offset, line_bytes}};
}

std::uint32_t sum_of_row(const std::byte* row, dim elements, data_type type) {
  // A signed byte with its sign bit flipped is the unsigned one that is 128 larger.
  const std::uint32_t flip = type == data_type::s8 ? 0x80 : 0;
  std::uint32_t sum = 0;
  for (dim i = 0; i < elements; ++i) sum += static_cast<std::uint8_t>(row[i] ^ std::byte(flip));
  return sum - flip * static_cast<std::uint32_t>(elements);
}

}  // namespace tilepack::multiplying

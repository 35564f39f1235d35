#include "src/cli/measure/buffers.hpp"

#include <algorithm>
#include <random>
#include <tilepack/cpu.hpp>
#include <tilepack/transform.hpp>

#include "src/cli/measure/shapes.hpp"

namespace tilepack::bench {
namespace {

// The peers round a block up to at most this many rows and columns.
constexpr std::size_t peer_block = 64;

std::uint8_t* next_page(void* memory) {
  const auto address = reinterpret_cast<std::uintptr_t>(memory);
  return static_cast<std::uint8_t*>(memory) + (round_up(address, page_bytes) - address);
}

// Bytes from 1 to 64: never padding or `unwritten`, and no NaN or denormal for a peer to change.
std::vector<std::uint64_t> random_source(std::size_t bytes) {
  std::vector<std::uint64_t> words(bytes / sizeof(std::uint64_t) + 1);
  std::mt19937_64 random;
  for (std::uint64_t& word : words) word = (random() & 0x3f3f3f3f3f3f3f3f) + 0x0101010101010101;
  return words;
}

}  // namespace

std::size_t last_level_cache_bytes() {
  static const auto bytes = static_cast<std::size_t>(describe_cpu().last_level_bytes);
  return bytes;
}

buffers::buffers(const transform_desc& desc, std::size_t copies, std::size_t offset_bytes) {
  // A narrow block's copies lie side by side, as tiles of the wide matrix that it is cut from.
  const dim row = desc.src.order == source_order::k_by_n ? desc.n : desc.k;
  const std::size_t ld_bytes = bytes_of(desc.src.ld, desc.src.type);
  const std::size_t tile_bytes = round_up(bytes_of(row, desc.src.type), line_bytes);
  const std::size_t across = std::max<std::size_t>(1, ld_bytes / tile_bytes);
  const std::size_t band_bytes =
      round_up(transform::source_bytes(desc), line_bytes) + (across - 1) * tile_bytes;
  const std::size_t tiles_bytes = round_up(copies, across) / across * band_bytes;

  const bool has_gaps = desc.src.ld != row;
  const std::size_t dense_bytes = has_gaps ? round_up(data_bytes(desc), line_bytes) : 0;
  const std::size_t dst_bytes = round_up(transform::padded_bytes(desc), line_bytes);
  const std::size_t slack_bytes = peer_block * (ld_bytes + page_bytes);
  const operands start =
      allocate(tiles_bytes + copies * dense_bytes + slack_bytes, copies * dst_bytes + slack_bytes);
  for (std::size_t i = 0; i < copies; ++i) {
    const std::uint8_t* tile = start.src + i / across * band_bytes + i % across * tile_bytes;
    const std::uint8_t* dense = has_gaps ? start.src + tiles_bytes + i * dense_bytes : tile;
    copies_.push_back(
        {tile + offset_bytes, dense + offset_bytes, start.dst + i * dst_bytes + offset_bytes});
  }
  shuffle();
}

buffers::buffers(std::size_t src_bytes, std::size_t dst_bytes, std::size_t copies,
                 std::size_t offset_bytes) {
  const std::size_t src_step = round_up(src_bytes, line_bytes);
  const std::size_t dst_step = round_up(dst_bytes, line_bytes);
  // A peer that pads K and N further than we do needs less than as much again.
  const operands start = allocate(copies * src_step, (copies + 1) * dst_step);
  for (std::size_t i = 0; i < copies; ++i) {
    const std::uint8_t* src = start.src + i * src_step + offset_bytes;
    copies_.push_back({src, src, start.dst + i * dst_step + offset_bytes});
  }
  shuffle();
}

operands buffers::allocate(std::size_t src_bytes, std::size_t dst_bytes) {
  src_ = random_source(src_bytes + 2 * page_bytes);
  dst_.assign(dst_bytes + 2 * page_bytes, unwritten);
  // Half a page apart on every run: the distance decides which loads alias earlier stores.
  const std::uint8_t* src = next_page(src_.data());
  return {src, src, next_page(dst_.data()) + page_bytes / 2};
}

// In address order, the prefetcher would fetch the next copy during this one.
void buffers::shuffle() { std::shuffle(copies_.begin(), copies_.end(), std::minstd_rand()); }

std::span<const operands> buffers::next(std::size_t count) {
  const auto taken = std::span(copies_).subspan(cursor_, std::min(count, copies_.size() - cursor_));
  cursor_ = (cursor_ + taken.size()) % copies_.size();
  return taken;
}

}  // namespace tilepack::bench

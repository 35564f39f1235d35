// The memory that a row's contenders share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <tilepack/descriptor.hpp>
#include <vector>

namespace tilepack::bench {

inline constexpr std::size_t line_bytes = 64;
inline constexpr std::size_t page_bytes = 4096;

// One call's pointers, each on a cache line's boundary unless they have an offset.
struct operands {
  const std::uint8_t* src;
  const std::uint8_t* dense_src;  // As many bytes without gaps, for memcpy.
  std::uint8_t* dst;
};

// No source holds this byte, so where it remains nothing was written.
inline constexpr std::uint8_t unwritten = 0xff;

// Whether calls find their data in the caches.
enum class cache { warm, cold };

std::size_t last_level_cache_bytes();

inline std::size_t round_up(std::size_t value, std::size_t step) {
  return (value + step - 1) / step * step;
}

// Copies of one shape's source and destination, with every page touched, and with slack at the
// end because the peers read and write past a block.
class buffers {
 public:
  // `offset_bytes`, less than a cache line, moves every pointer on.
  buffers(const transform_desc& desc, std::size_t copies, std::size_t offset_bytes);
  buffers(std::size_t src_bytes, std::size_t dst_bytes, std::size_t copies,
          std::size_t offset_bytes = 0);
  buffers(const buffers&) = delete;
  buffers& operator=(const buffers&) = delete;

  const operands& first() const { return copies_.front(); }

  // Between 1 and `count` copies: those that were used longest ago.
  std::span<const operands> next(std::size_t count);

 private:
  operands allocate(std::size_t src_bytes, std::size_t dst_bytes);
  void shuffle();

  std::vector<std::uint64_t> src_;
  std::vector<std::uint8_t> dst_;
  std::vector<operands> copies_;
  std::size_t cursor_ = 0;
};

}  // namespace tilepack::bench

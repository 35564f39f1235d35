// A kernel's bytes, and the parts of them that have been decoded so far.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <vector>

#include "tests/simulator/instruction.hpp"
#include "tests/simulator/instruction_mix.hpp"

namespace tilepack::simulator {

// Instructions up to and including a branch.
struct block {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  std::vector<instruction> instructions;
  instruction_mix mix;
  // Where it last fell through to and last jumped to, so that a loop takes no lock.
  mutable std::array<std::atomic<const block*>, 2> successors{};
};

// Decodes only what is reached, because tables follow the code. Usable from any thread.
class kernel {
 public:
  // No data lies this close to the bytes, so an access there is a table overrun.
  static constexpr std::size_t margin_bytes = 256;

  explicit kernel(std::span<const std::uint8_t> code);

  // 64-byte aligned, as real code is.
  std::span<const std::uint8_t> bytes() const { return bytes_; }

  // The block at `offset`, reached from `from`. Throws `fault` if that is outside the code.
  const block& follow(const block& from, std::uint64_t offset) const {
    std::atomic<const block*>& link = from.successors[offset == from.end ? 0 : 1];
    const block* next = link.load(std::memory_order_acquire);
    if (next == nullptr || next->begin != offset) {
      next = &find_or_decode(offset);
      link.store(next, std::memory_order_release);
    }
    return *next;
  }

  const block& entry() const { return follow(caller_, 0); }

 private:
  const block& find_or_decode(std::uint64_t offset) const;

  std::vector<std::uint8_t> storage_;
  std::span<const std::uint8_t> bytes_;
  block caller_;  // empty; it only links to the entry
  mutable std::mutex mutex_;
  mutable std::map<std::uint64_t, block> blocks_;
};

}  // namespace tilepack::simulator

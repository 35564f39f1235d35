// What a kernel's addresses mean: its stack, its own bytes, its argument block, or logged data.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "tests/simulator/observe.hpp"

namespace tilepack::simulator {

// A run of bytes that an instruction names.
struct location {
  std::uint64_t address;
  std::size_t bytes;
  std::uint8_t base;            // the register that the address was formed from
  std::uint64_t stack_pointer;  // at that moment
};

// One to a thread at a time, since the stack is the thread's.
class address_space {
 public:
  // `log` may be null.
  address_space(std::span<const std::uint8_t> code, observation* log);
  address_space(const address_space&) = delete;
  address_space& operator=(const address_space&) = delete;
  ~address_space();

  std::uint64_t entry_stack_pointer() const { return stack_top_; }

  // The value to give the kernel in place of `pointer`. It carries a tag in its unused high bits,
  // which follows it through copies, arithmetic and spills. So reads of the argument block are
  // known by where their address came from, and data that lies next to the block is still logged.
  std::uint64_t tag_argument_block(std::uint64_t pointer);

  void read(const location& from, void* to);
  void write(const location& to, const void* from);

  void prefetch(std::uint64_t address) {
    if (log_ != nullptr) log_->prefetches.push_back({address, 1});
  }

  void count(std::int64_t observation::*events) {
    if (log_ != nullptr) ++(log_->*events);
  }

 private:
  bool is_stack(const location& at) const;
  bool is_code(const location& at) const;

  observation* log_;
  std::uint64_t code_begin_;
  std::uint64_t code_bytes_;
  std::uint64_t stack_bottom_;
  std::uint64_t stack_top_;
  std::uint64_t lowest_stack_write_;
  std::uint64_t argument_block_ = 0;
};

}  // namespace tilepack::simulator

#include "tests/simulator/memory.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

#include "tests/simulator/fault.hpp"
#include "tests/simulator/instruction.hpp"
#include "tests/simulator/kernel.hpp"

namespace tilepack::simulator {
namespace {

constexpr std::size_t stack_bytes = 64 << 10;
constexpr std::size_t caller_frame_bytes = 256;
constexpr std::size_t red_zone_bytes = 128;
constexpr std::uint8_t stack_junk = 0xa7;

constexpr std::size_t argument_block_bytes = 8 << 10;
constexpr int address_bits = 48;
constexpr std::uint64_t argument_tag = std::uint64_t{0x4a26} << address_bits;

std::uint64_t thread_stack() {
  thread_local std::vector<std::uint8_t> stack(stack_bytes, stack_junk);
  return reinterpret_cast<std::uintptr_t>(stack.data());
}

void* pointer_to(std::uint64_t address) { return reinterpret_cast<void*>(address); }

bool lies_within(const location& at, std::uint64_t begin, std::uint64_t bytes) {
  return at.address - begin < bytes && at.address - begin + at.bytes <= bytes;
}

std::uint64_t data_address(const location& at) {
  if (at.address >> address_bits == 0) return at.address;
  if ((at.address ^ argument_tag) >> address_bits == 0) return at.address ^ argument_tag;
  throw fault("the address is not canonical; was a register left unset?");
}

}  // namespace

address_space::address_space(std::span<const std::uint8_t> code, observation* log)
    : log_(log),
      code_begin_(reinterpret_cast<std::uintptr_t>(code.data())),
      code_bytes_(code.size()),
      stack_bottom_(thread_stack()),
      // As after a call: 8 bytes below a multiple of 16.
      stack_top_((stack_bottom_ + stack_bytes - caller_frame_bytes) / 16 * 16 - 8),
      lowest_stack_write_(stack_top_) {}

address_space::~address_space() {
  // Or the next kernel could pass by reading what this one left.
  std::memset(pointer_to(lowest_stack_write_), stack_junk, stack_top_ - lowest_stack_write_);
}

std::uint64_t address_space::tag_argument_block(std::uint64_t pointer) {
  if (pointer == 0 || pointer >> address_bits != 0) return pointer;
  argument_block_ = pointer | argument_tag;
  return argument_block_;
}

inline bool address_space::is_stack(const location& at) const {
  if (at.base != gpr::rsp && at.address - stack_bottom_ >= stack_bytes) return false;
  // A signal handler may overwrite whatever is below the red zone.
  if (!lies_within(at, stack_bottom_, stack_top_ - stack_bottom_) ||
      at.address < at.stack_pointer - red_zone_bytes) {
    throw fault("an access outside the kernel's stack frame");
  }
  return true;
}

inline bool address_space::is_code(const location& at) const {
  return at.base == gpr::code ||
         at.address - (code_begin_ - kernel::margin_bytes) < code_bytes_ + 2 * kernel::margin_bytes;
}

void address_space::read(const location& from, void* to) {
  std::uint64_t address = from.address;
  if (is_code(from)) {
    if (!lies_within(from, code_begin_, code_bytes_)) {
      throw fault("a read past the kernel's own bytes");
    }
  } else if (!is_stack(from)) {
    address = data_address(from);
    const bool is_argument =
        argument_block_ != 0 && lies_within(from, argument_block_, argument_block_bytes);
    if (log_ != nullptr && !is_argument) log_->reads.push_back({address, from.bytes});
  }
  std::memcpy(to, pointer_to(address), from.bytes);
}

void address_space::write(const location& to, const void* from) {
  if (is_code(to)) throw fault("a write to the kernel's own bytes");
  std::uint64_t address = to.address;
  if (is_stack(to)) {
    lowest_stack_write_ = std::min(lowest_stack_write_, address);
  } else {
    address = data_address(to);
    if (log_ != nullptr) log_->writes.push_back({address, to.bytes});
  }
  std::memcpy(pointer_to(address), from, to.bytes);
}

}  // namespace tilepack::simulator

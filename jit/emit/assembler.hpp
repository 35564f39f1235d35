// Xbyak, writing into a plain buffer that is never executable.
#pragma once

#include <xbyak/xbyak.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace tilepack::jit {

// A base class, so that it exists before Xbyak is given its address.
struct code_buffer {
  static constexpr std::size_t capacity_bytes = 192 << 10;

  // NOLINTNEXTLINE(*-member-init, modernize-use-equals-default): zeroing it would be wasted time
  code_buffer() {}

  alignas(64) std::array<std::uint8_t, capacity_bytes> storage;
};

class assembler : private code_buffer, public Xbyak::CodeGenerator {
 public:
  assembler() : CodeGenerator(capacity_bytes, storage.data()) {}

  // Xbyak's `db` takes a byte at a time.
  void append(const std::vector<std::uint8_t>& bytes) {
    const std::size_t before = getSize();
    setSize(before + bytes.size());  // throws past the capacity
    std::copy(bytes.begin(), bytes.end(), storage.data() + before);
  }

  // Hands over what was emitted and starts again.
  std::vector<std::uint8_t> take_bytes() {
    ready();  // throws if a label was never placed
    std::vector<std::uint8_t> bytes(getCode(), getCurr());
    reset();
    return bytes;
  }
};

}  // namespace tilepack::jit

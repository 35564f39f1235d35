#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <new>
#include <span>

namespace tilepack::cli {

/// Zeroed memory that starts on a cache line. Zeroing also keeps page faults out of timings.
class aligned_buffer {
 public:
  explicit aligned_buffer(std::size_t size_bytes)
      : memory_(static_cast<std::byte*>(::operator new(size_bytes, alignment))),
        size_bytes_(size_bytes) {
    std::fill_n(memory_.get(), size_bytes, std::byte{0});
  }

  std::byte* data() const { return memory_.get(); }
  std::size_t size() const { return size_bytes_; }
  std::span<std::byte> bytes() const { return {data(), size()}; }

 private:
  static constexpr std::align_val_t alignment{64};

  struct release {
    void operator()(std::byte* memory) const { ::operator delete(memory, alignment); }
  };

  std::unique_ptr<std::byte, release> memory_;
  std::size_t size_bytes_;
};

}  // namespace tilepack::cli

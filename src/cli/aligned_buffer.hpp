#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstddef>
#include <new>
#include <span>

namespace tilepack::cli {

/// Zeroed pages, already faulted in so that timings are the kernels' own. They are mapped, because
/// malloc keeps freed aligned blocks, and would come to hold several tensors.
class aligned_buffer {
 public:
  explicit aligned_buffer(std::size_t size_bytes)
      : size_bytes_(size_bytes),
        memory_(::mmap(nullptr, mapped_bytes(), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0)) {
    if (memory_ == MAP_FAILED) throw std::bad_alloc();
  }
  aligned_buffer(const aligned_buffer&) = delete;
  aligned_buffer& operator=(const aligned_buffer&) = delete;
  ~aligned_buffer() { ::munmap(memory_, mapped_bytes()); }

  std::byte* data() const { return static_cast<std::byte*>(memory_); }
  std::size_t size() const { return size_bytes_; }
  std::span<std::byte> bytes() const { return {data(), size()}; }

 private:
  std::size_t mapped_bytes() const { return std::max<std::size_t>(size_bytes_, 1); }

  std::size_t size_bytes_;
  void* memory_;
};

}  // namespace tilepack::cli

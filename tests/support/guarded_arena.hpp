// Memory between two pages that fault on any access.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>

namespace tilepack::test {

enum class against { first_page, last_page };

class guarded_arena {
 public:
  // Pages are only backed once touched, so a huge arena with sparse use is cheap.
  explicit guarded_arena(std::size_t bytes)
      : bytes_((bytes + page_bytes - 1) / page_bytes * page_bytes),
        mapping_(
            static_cast<std::uint8_t*>(mmap(nullptr, bytes_ + 2 * page_bytes, PROT_NONE,
                                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
    if (mapping_ == MAP_FAILED ||
        mprotect(mapping_ + page_bytes, bytes_, PROT_READ | PROT_WRITE) != 0) {
      throw std::runtime_error("cannot map a guarded arena");
    }
  }
  guarded_arena(const guarded_arena&) = delete;
  guarded_arena& operator=(const guarded_arena&) = delete;
  ~guarded_arena() { munmap(mapping_, bytes_ + 2 * page_bytes); }

  std::span<std::uint8_t> all() const { return {mapping_ + page_bytes, bytes_}; }

  // A buffer that touches one of the guard pages.
  std::span<std::uint8_t> place(std::size_t bytes, against guard) const {
    if (bytes > bytes_) throw std::length_error("the guarded arena is too small");
    return guard == against::first_page ? all().first(bytes) : all().last(bytes);
  }

 private:
  static constexpr std::size_t page_bytes = 4096;

  std::size_t bytes_;
  std::uint8_t* mapping_;
};

}  // namespace tilepack::test

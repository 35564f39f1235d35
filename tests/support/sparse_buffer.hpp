// A buffer of many GiB, of which a test touches a few pages.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>

#include "tests/support/elements.hpp"
#include "tests/support/guarded_arena.hpp"

namespace tilepack::test {

// It starts on a page and holds zeros.
class sparse_buffer {
 public:
  explicit sparse_buffer(std::size_t bytes) : arena_(bytes) {
    // Or else touching one row could clear 2 MiB.
    madvise(data(), arena_.all().size(), MADV_NOHUGEPAGE);
  }

  std::uint8_t* data() const { return arena_.all().data(); }
  element_view as(data_type type, nibble_order order = nibble_order::low_first) const {
    return {data(), type, order};
  }

 private:
  guarded_arena arena_;
};

}  // namespace tilepack::test

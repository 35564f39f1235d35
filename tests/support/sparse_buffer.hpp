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

// An element that depends on every bit of `key`. Floats are small multiples of a quarter, and none
// is zero, so that sums are exact and few conversions saturate.
inline std::uint32_t element_for(dim key, data_type type) {
  std::uint64_t mixed = static_cast<std::uint64_t>(key + 1) * 0x9E3779B97F4A7C15;
  mixed = (mixed ^ mixed >> 32) * 0x9E3779B97F4A7C15;
  const auto bits = static_cast<std::uint32_t>(mixed >> 32);
  const auto as_float = [&](std::uint32_t exponent_bits, std::uint32_t fraction_bits) {
    const std::uint32_t one = (1U << (exponent_bits - 1)) - 1;
    const std::uint32_t sign_and_exponent = (bits & 1) << exponent_bits | (one + (bits >> 1) % 3);
    return sign_and_exponent << fraction_bits | (bits >> 30) << (fraction_bits - 2);
  };
  switch (type) {
    case data_type::f32:
      return as_float(8, 23);
    case data_type::bf16:
      return as_float(8, 7);
    case data_type::f16:
      return as_float(5, 10);
    case data_type::f8_e8m0:
      return 124 + bits % 7;
    case data_type::s32:
      return bits % 41 - 20;
    default:
      return bits >> (32 - element_bits(type));
  }
}

}  // namespace tilepack::test

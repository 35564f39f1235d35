// Holds dimensions, strides and sizes to <tilepack/limits.hpp>. Within those, sums of a few of them
// cannot overflow, but products still can.
#pragma once

#include <bit>
#include <cstdint>

#include <tilepack/limits.hpp>

#include "src/core/refuse.hpp"

namespace tilepack::rules {

// Arithmetic that remembers whether any step overflowed.
class overflow_watch {
 public:
  dim add(dim a, dim b) {
    dim sum = 0;
    overflowed_ |= __builtin_add_overflow(a, b, &sum);
    return sum;
  }
  dim multiply(dim a, dim b) {
    dim product = 0;
    overflowed_ |= __builtin_mul_overflow(a, b, &product);
    return product;
  }
  bool overflowed() const { return overflowed_; }

 private:
  bool overflowed_ = false;
};

// Messages give each limit as a power of two.
template <auto Limit>
requires(std::has_single_bit(static_cast<std::uint64_t>(Limit))) inline constexpr int exponent_of =
    std::countr_zero(static_cast<std::uint64_t>(Limit));

// `field` is the parts of its name.
inline void check_dimension(dim value, auto... field) {
  if (value <= limits::largest_dimension) return;
  refuse(status::too_large, field..., " is ", value, ", but a dimension may be at most 2^",
         exponent_of<limits::largest_dimension>);
}

inline void check_stride(dim value, auto... field) {
  if (value <= limits::largest_stride) return;
  refuse(status::too_large, field..., " is ", value, ", but a stride may be at most 2^",
         exponent_of<limits::largest_stride>, " elements");
}

// `size` has watched `elements` being worked out, from the fields that `causes` name.
template <class... Parts>
[[gnu::always_inline]] inline void check_size(overflow_watch& size, dim elements, dim bits,
                                              Parts... causes) {
  constexpr dim largest_bits = 8 * dim{limits::largest_buffer_bytes};
  if (size.multiply(elements, bits) <= largest_bits && !size.overflowed()) return;
  refuse(status::too_large, causes..., ", but a buffer may span at most 2^",
         exponent_of<limits::largest_buffer_bytes>, " bytes");
}

}  // namespace tilepack::rules

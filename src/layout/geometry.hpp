// A valid descriptor with every field known, and the arithmetic on it. Validation has shown that
// none of it overflows.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

#include <tilepack/descriptor.hpp>

namespace tilepack::layout {

// Run-time shapes divide on every call, nearly always by a power of two.
inline dim divide(dim value, dim divisor) {
  if ((divisor & (divisor - 1)) != 0) return value / divisor;
  return value >> std::countr_zero(static_cast<std::uint64_t>(divisor));
}

struct geometry {
  dim k;
  dim n;
  dim element_bytes;
  source_order order;
  column_tail tail;
  dim src_ld;
  dim k_group;
  dim k_align;
  dim panel_width;
  dim ld;
  dim panel_stride;
  dim padded_k;      // K rounded up to k_align
  dim whole_panels;  // N / panel_width
  dim tail_columns;  // N % panel_width

  bool empty() const { return k == 0 || n == 0; }
  dim panels() const { return whole_panels + (tail_columns != 0 ? 1 : 0); }
  dim padded_n() const { return tail == column_tail::zero_filled ? panels() * panel_width : n; }

  // From a whole panel's first element to just past its last.
  dim panel_span() const { return (padded_k - k_group) * ld + panel_width * k_group; }

  dim panel_ld(dim panel) const {
    return tail == column_tail::narrowed && panel == whole_panels ? tail_columns : ld;
  }

  dim source_offset(dim row, dim column) const {
    return order == source_order::k_by_n ? row * src_ld + column : column * src_ld + row;
  }

  dim packed_offset(dim row, dim column) const {
    const dim panel = column / panel_width;
    return panel * panel_stride + row / k_group * panel_ld(panel) * k_group +
           column % panel_width * k_group + row % k_group;
  }
};

// A valid window with its ends filled in.
struct region {
  dim k_begin;
  dim k_end;
  dim n_begin;
  dim n_end;

  bool empty() const { return k_begin == k_end || n_begin == n_end; }
  bool operator==(const region&) const = default;
};

inline region whole(const geometry& matrix) { return {0, matrix.k, 0, matrix.n}; }

// What a window writes: the one that holds the last row or column also owns the padding after it.
inline region with_padding(const geometry& matrix, const region& window) {
  if (window.empty()) return window;
  return {window.k_begin, window.k_end == matrix.k ? matrix.padded_k : window.k_end, window.n_begin,
          window.n_end == matrix.n ? matrix.padded_n() : window.n_end};
}

inline constexpr dim sum_bytes = sizeof(std::int32_t);

// A window from row 0 sets its columns' sums, even if it has no rows. Any other adds to them.
inline bool sets_sums(const region& window) {
  return window.k_begin == 0 && window.n_begin != window.n_end;
}

// To the end of the last sum that the window touches.
inline std::size_t column_sums_bytes(const transform_desc& desc, const region& window) {
  const bool touches = desc.column_sums && (sets_sums(window) || !window.empty());
  return touches ? static_cast<std::size_t>(window.n_end * sum_bytes) : 0;
}

struct buffer_sizes {
  std::size_t source_bytes = 0;
  std::size_t required_bytes = 0;
  std::size_t padded_bytes = 0;
};

buffer_sizes sizes_of(const geometry& matrix, const region& window);

}  // namespace tilepack::layout

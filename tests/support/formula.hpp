// Where everything in a valid call lies, by the manual's formulas and not by the library.
#pragma once

#include <vector>

#include "tests/support/pack_case.hpp"

namespace tilepack::test {

inline dim or_default(dim value, dim fallback) { return value == automatic ? fallback : value; }
inline dim round_up(dim value, dim multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

inline dim k_group_of(const packed_layout& dst) {
  return or_default(dst.k_group, 32 / element_bits(dst.type));
}

// The packed matrix of a descriptor without run-time fields.
struct packed_formula {
  explicit packed_formula(const transform_desc& desc);

  // In elements. The row and the column may be padding.
  dim offset(dim k, dim n) const;
  // In the destination or in their own array, whichever has the sums.
  dim sum_offset_bytes(dim n) const;

  dim g;
  dim width;
  dim ld;
  dim padded_k;
  dim padded_n;
  dim block_rows;  // all of them, without `k_block`
  dim panel_stride;
  dim block_stride;

 private:
  dim interleave_;
  dim narrow_panel_ = -1;
  dim narrow_ld_;
  dim rows_lacking_ = 0;  // in a shortened last block
  dim data_start_ = 0;
  sums_place sums_at_;
};

struct position {
  dim k;
  dim n;
};

// Calls `visit(position, how many came before)`.
template <class Visit>
void each_element(const matrix_window& part, Visit visit) {
  dim number = 0;
  for (dim k = part.k_begin; k < part.k_end; ++k) {
    for (dim n = part.n_begin; n < part.n_end; ++n) visit(position{k, n}, number++);
  }
}

// The window of a case, and the plain matrix and arrays that go with it.
class call_formula {
 public:
  explicit call_formula(const pack_case& call);

  bool is_empty() const { return window.k_begin == window.k_end || window.n_begin == window.n_end; }
  // The window with the padding that it writes.
  matrix_window padded_window() const;

  bool has_sums() const;
  bool sums_lie_in_dst() const { return desc.dst.sums_at != sums_place::own_array; }
  // The columns whose sums start from zero are those from the window's first to this.
  dim end_of_cleared_sums() const;

  // The stored row that holds an element, before any gather.
  dim stored_row(position at) const { return rows_are_k() ? at.k : at.n; }
  // With its stored row replaced by the row in the buffer.
  position in_buffer(position at) const;
  // The window's last element. With a gather, as if it came from the buffer's last row.
  position furthest_in_buffer() const;

  // In elements, for a position in the buffer.
  dim plain_offset(position at) const;
  dim value_offset(const block_values& values, position at) const;

  bool rows_are_k() const { return desc.src.order == source_order::k_by_n; }

  transform_desc desc;
  matrix_window window;  // with its ends filled in
  packed_formula packed;
  std::vector<dim> indices;  // for each stored row, if gathered

 private:
  position with_row(position at, dim row) const;

  dim source_rows_;
  position plain_origin_{0, 0};
  dim plain_ld_;
};

}  // namespace tilepack::test

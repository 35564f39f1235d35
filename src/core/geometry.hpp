// A valid descriptor with every field known, and the arithmetic on it. Validation has shown that
// none of it overflows.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include <tilepack/descriptor.hpp>

#include "src/core/data_types.hpp"

namespace tilepack {

// Run-time shapes divide on every call, nearly always by a power of two.
inline dim divide(dim value, dim divisor) {
  if ((divisor & (divisor - 1)) != 0) return value / divisor;
  return value >> std::countr_zero(static_cast<std::uint64_t>(divisor));
}

inline constexpr dim sum_bytes = sizeof(std::int32_t);

// The rows of a scale group are a multiple of this.
inline constexpr dim scale_rows_multiple = 32;

// A valid window with its ends filled in.
struct region {
  dim k_begin;
  dim k_end;
  dim n_begin;
  dim n_end;

  bool empty() const { return k_begin == k_end || n_begin == n_end; }
  bool operator==(const region&) const = default;
};

// The plain side is the descriptor's `src` and the packed side its `dst`, whichever is read.
// Offsets and strides are in elements.
struct geometry {
  dim k;
  dim n;

  dim plain_bits;
  source_order order;
  dim src_ld;
  region plain;  // the part of the matrix that the plain buffer holds

  dim packed_bits;
  column_tail tail;
  dim k_group;
  dim k_align;
  dim panel_width;
  dim ld;
  dim panel_stride;
  dim column_interleave;
  dim k_block;  // 0 if there are no blocks
  dim k_block_stride;
  block_tail last_block;
  sums_place sums_at;
  dim data_offset;  // of the first panel

  dim scale_rows;  // of a scale group: 0 without scales, K or more for a whole column
  dim scale_bytes;
  data_type scale_type;
  bool has_zero_points;

  dim padded_k;      // K rounded up to k_align
  dim whole_panels;  // N / panel_width
  dim tail_columns;  // N % panel_width

  bool empty() const { return k == 0 || n == 0; }
  dim element_bytes() const { return plain_bits / 8; }  // not for nibbles
  dim panels() const { return whole_panels + (tail_columns != 0 ? 1 : 0); }
  dim padded_n() const { return tail == column_tail::zero_filled ? panels() * panel_width : n; }

  dim plain_rows() const {
    return order == source_order::k_by_n ? plain.k_end - plain.k_begin
                                         : plain.n_end - plain.n_begin;
  }
  dim plain_row_length() const {
    return order == source_order::k_by_n ? plain.n_end - plain.n_begin
                                         : plain.k_end - plain.k_begin;
  }
  dim source_offset(dim row, dim column) const {
    row -= plain.k_begin;
    column -= plain.n_begin;
    return order == source_order::k_by_n ? row * src_ld + column : column * src_ld + row;
  }

  dim block_of(dim row) const { return k_block == 0 ? 0 : divide(row, k_block); }
  dim k_blocks() const { return block_of(padded_k - 1) + 1; }
  dim panel_rows() const { return k_block == 0 ? padded_k : k_block; }

  // The rows that a block's panels have room for.
  dim rows_in(dim block) const {
    if (k_block == 0 || last_block == block_tail::full_stride) return panel_rows();
    return std::min(k_block, padded_k - block * k_block);
  }
  dim panel_stride_in(dim block) const {
    return k_block == 0 ? panel_stride : panel_stride - (k_block - rows_in(block)) * ld;
  }

  // From a whole panel's first element to just past its last.
  dim panel_span() const {
    return (panel_rows() - k_group) * ld + std::min(panel_width, ld) * k_group;
  }

  dim panel_ld(dim panel) const {
    return tail == column_tail::narrowed && panel == whole_panels ? tail_columns : ld;
  }

  // `column_interleave` cuts a panel into runs of this many columns, which take turns.
  dim run_columns() const {
    return column_interleave == 1 ? panel_width : panel_width / column_interleave;
  }
  dim place_of(dim panel_column) const {
    if (column_interleave == 1) return panel_column;
    return panel_column % run_columns() * column_interleave + panel_column / run_columns();
  }

  dim packed_offset(dim row, dim panel, dim panel_column) const {
    const dim block = block_of(row);
    const dim in_group = row & (k_group - 1);
    return data_offset + block * k_block_stride + panel * panel_stride_in(block) +
           (row - block * k_block - in_group) * panel_ld(panel) + place_of(panel_column) * k_group +
           in_group;
  }
  dim packed_offset(dim row, dim column) const {
    const dim panel = divide(column, panel_width);
    return packed_offset(row, panel, column - panel * panel_width);
  }

  // From the start of the sums' own array, or else of the destination, whose elements are bytes.
  dim sum_offset_bytes(dim column) const {
    if (sums_at != sums_place::after_each_panel) return column * sum_bytes;
    const dim panel = divide(column, panel_width);
    const bool is_narrowed = tail == column_tail::narrowed && panel == whole_panels;
    const dim first =
        is_narrowed ? padded_k * tail_columns : panel_stride - panel_width * sum_bytes;
    return panel * panel_stride + first + (column - panel * panel_width) * sum_bytes;
  }

  // The rest is for a layout with scales. Each panel ends with a record for each scale group,
  // counted backwards, so that no place depends on K: `ld` scales, and then `ld` zero points.
  dim scale_groups() const { return divide(k + scale_rows - 1, scale_rows); }
  dim record_column_bytes() const { return scale_bytes + (has_zero_points ? 1 : 0); }
  dim record_bytes() const { return ld * record_column_bytes(); }
  dim panel_stride_bytes() const { return panel_stride * packed_bits / 8; }
  dim record_offset_bytes(dim group, dim panel) const {
    return (panel + 1) * panel_stride_bytes() - (group + 1) * record_bytes();
  }
  dim scale_offset_bytes(dim group, dim column) const {
    const dim panel = divide(column, panel_width);
    return record_offset_bytes(group, panel) + (column - panel * panel_width) * scale_bytes;
  }
  dim zero_point_offset_bytes(dim group, dim column) const {
    const dim panel = divide(column, panel_width);
    return record_offset_bytes(group, panel) + ld * scale_bytes + column - panel * panel_width;
  }
};

inline region whole(const geometry& matrix) { return {0, matrix.k, 0, matrix.n}; }

// What a window writes: the one that holds the last row or column also owns the padding after it.
inline region with_padding(const geometry& matrix, const region& window) {
  if (window.empty()) return window;
  return {window.k_begin, window.k_end == matrix.k ? matrix.padded_k : window.k_end, window.n_begin,
          window.n_end == matrix.n ? matrix.padded_n() : window.n_end};
}

// Just past the last element of a part that is not empty, in elements.
inline dim plain_end(const geometry& matrix, const region& part) {
  return matrix.source_offset(part.k_end - 1, part.n_end - 1) + 1;
}

// Validation only admits layouts whose last row and panel lie furthest out. In that panel it is
// the last column, or the end of the run before it.
inline dim packed_end(const geometry& matrix, const region& part) {
  const dim last = part.n_end - 1;
  dim furthest = matrix.packed_offset(part.k_end - 1, last);
  if (matrix.column_interleave > 1) {
    const dim before_run = last - last % matrix.run_columns() - 1;
    if (before_run >= part.n_begin) {
      furthest = std::max(furthest, matrix.packed_offset(part.k_end - 1, before_run));
    }
  }
  return furthest + 1;
}

// Just past the last byte of a part that is not empty, its scales and zero points included.
inline std::size_t packed_end_bytes(const geometry& matrix, const region& part) {
  if (matrix.scale_rows == 0) return bytes_of(packed_end(matrix, part), matrix.packed_bits);
  const dim group = divide(part.k_begin, matrix.scale_rows);
  const dim last = part.n_end - 1;
  return static_cast<std::size_t>(
      matrix.has_zero_points ? matrix.zero_point_offset_bytes(group, last) + 1
                             : matrix.scale_offset_bytes(group, last) + matrix.scale_bytes);
}

// A window from row 0 sets its columns' sums, even if it has no rows. Any other adds to them.
inline bool sets_sums(const region& window) {
  return window.k_begin == 0 && window.n_begin != window.n_end;
}

// Past the last column whose sum the window touches, or its first column if there is none.
inline dim summed_end(const geometry& matrix, const region& window) {
  const bool in_destination = matrix.sums_at != sums_place::own_array;
  if (in_destination && matrix.empty()) return window.n_begin;
  if (!sets_sums(window)) return window.empty() ? window.n_begin : window.n_end;
  return in_destination && window.n_end == matrix.n ? matrix.padded_n() : window.n_end;
}

// Calls `visit(offset_bytes, bytes)` for each stretch of the sums that the window touches.
template <class Visit>
void for_each_stretch_of_sums(const geometry& matrix, const region& window, Visit visit) {
  const dim end = summed_end(matrix, window);
  for (dim n = window.n_begin, columns = 0; n < end; n += columns) {
    columns = end - n;
    if (matrix.sums_at == sums_place::after_each_panel) {
      columns = std::min(columns, matrix.panel_width - n % matrix.panel_width);
    }
    visit(matrix.sum_offset_bytes(n), columns * sum_bytes);
  }
}

}  // namespace tilepack

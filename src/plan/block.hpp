// Cuts a window into blocks. Tails, padding and windows end here: kernels only see blocks.
#pragma once

#include <algorithm>

#include "src/layout/data_types.hpp"
#include "src/layout/geometry.hpp"

namespace tilepack::plan {

// The same rows and columns of one or more panels. Generated code reads these fields.
struct block {
  dim panels;
  dim rows;  // a last group that they only begin is completed with zeros
  dim columns;
  dim src_offset_bytes;
  dim dst_offset_bytes;
  dim src_line_bytes;  // from one stored row of the source to the next
  dim dst_line_bytes;  // from one row of groups to the next
  dim src_panel_bytes;
  dim dst_panel_bytes;
  dim sums_offset_bytes;  // of the first column's sum
  dim sums_panel_bytes;
};

enum class content { source, zeros };

// Data and zero rows for a first, the whole and a last panel; and the zero columns.
inline constexpr int most_blocks = 7;

// Calls `visit(content, block)` for blocks that hold each byte the window writes exactly once.
// The window is not empty. A stride that a block never takes is 0, as it could overflow in bytes.
template <class Visit>
[[gnu::always_inline]] inline void for_each_block(const layout::geometry& m,
                                                  const layout::region& window, Visit visit) {
  const bool rows_are_lines = m.order == source_order::k_by_n;
  const dim src_line_bytes = (rows_are_lines ? m.k : m.n) > 1 ? m.src_ld * m.element_bytes : 0;
  const dim src_column_bytes = rows_are_lines ? m.element_bytes : src_line_bytes;
  const dim src_row_bytes = rows_are_lines ? src_line_bytes : m.element_bytes;
  const dim zeros_begin = (window.k_end + (m.k_group - 1)) & -m.k_group;
  const dim zeros_end = window.k_end == m.k ? m.padded_k : zeros_begin;

  dim panel = window.n_begin == 0 ? 0 : layout::divide(window.n_begin, m.panel_width);
  dim column = window.n_begin - panel * m.panel_width;
  for (dim n = window.n_begin; n < window.n_end; column = 0) {
    const dim columns = std::min(m.panel_width - column, window.n_end - n);
    const dim panels = columns == m.panel_width ? layout::divide(window.n_end - n, columns) : 1;
    const dim ld = m.panel_ld(panel);
    const dim dst_row_bytes = ld * m.element_bytes;
    const dim dst_bytes = panel * m.panel_stride * m.element_bytes + column * layout::group_bytes;
    const dim dst_panel_bytes = panels > 1 ? m.panel_stride * m.element_bytes : 0;
    visit(content::source,
          block{panels, window.k_end - window.k_begin, columns,
                window.k_begin * src_row_bytes + n * src_column_bytes,
                dst_bytes + window.k_begin * dst_row_bytes, src_line_bytes,
                ld * layout::group_bytes, panels > 1 ? columns * src_column_bytes : 0,
                dst_panel_bytes, n * layout::sum_bytes, columns * layout::sum_bytes});
    if (zeros_begin < zeros_end) {
      visit(content::zeros, block{panels, zeros_end - zeros_begin, columns, 0,
                                  dst_bytes + zeros_begin * dst_row_bytes, 0,
                                  ld * layout::group_bytes, 0, dst_panel_bytes, 0, 0});
    }
    n += panels * columns;
    panel += panels;
  }
  if (m.tail == column_tail::zero_filled && m.tail_columns != 0 && window.n_end == m.n) {
    const dim first =
        m.whole_panels * m.panel_stride + window.k_begin * m.ld + m.tail_columns * m.k_group;
    visit(content::zeros,
          block{1, zeros_end - window.k_begin, m.panel_width - m.tail_columns, 0,
                first * m.element_bytes, 0, m.ld * layout::group_bytes, 0, 0, 0, 0});
  }
}

}  // namespace tilepack::plan

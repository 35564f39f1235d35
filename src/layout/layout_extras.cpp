#include "src/layout/layout_extras.hpp"

#include <limits>

#include "src/layout/measure.hpp"

namespace tilepack::layout {
namespace {

void check_even(dim value, const char* field, const char* what) {
  if (value % 2 == 0) return;
  refuse(status::invalid_argument, field, " is ", value, ", but then 4-bit ", what,
         " would start or end in mid-byte; it must be even");
}

void check_packed_nibbles(const geometry& m) {
  if (m.k_group == 1) {
    if (m.tail != column_tail::zero_filled) check_even(m.n, "n", "rows");
    check_even(m.panel_width, "dst.panel_width", "rows");
    check_even(m.ld, "dst.ld", "rows");
  }
}

void check_nibble_strides(const geometry& m) {
  if (m.panels() > 1) check_even(m.panel_stride, "dst.panel_stride", "panels");
  if (m.k_blocks() > 1) check_even(m.k_block_stride, "dst.k_block_stride", "blocks");
}

// Each byte of an unpacked row must also come from one panel, run and block.
void check_plain_nibbles(const valid_desc& valid, const geometry& m) {
  const bool rows_are_k = m.order == source_order::k_by_n;
  const bool is_whole = m.plain == whole(m);
  if (is_whole) check_even(m.plain_row_length(), rows_are_k ? "n" : "k", "rows");
  // A window's rows are checked with the window.
  if ((m.plain_rows() > 1 || valid.gathers()) && m.plain_row_length() % 2 == 0) {
    check_even(m.src_ld, "src.ld", "rows");
  }
  if (!rows_are_k) {
    if (m.k_blocks() > 1) check_even(m.k_block, "dst.k_block", "parts of rows");
  } else if (m.n > m.run_columns()) {
    check_even(
        m.run_columns(),
        m.column_interleave > 1 ? "dst.panel_width / dst.column_interleave" : "dst.panel_width",
        "parts of rows");
  }
}

// Such panels cannot stand side by side.
void check_panel_room(const geometry& m) {
  const bool holds_sums = m.sums_at == sums_place::after_each_panel;
  if (!holds_sums && m.k_block == 0) return;
  const dim span = m.panel_span() + (holds_sums ? m.panel_width * sum_bytes : 0);
  if (m.panel_stride >= span) return;
  refuse(status::invalid_argument, "dst.panel_stride is ", m.panel_stride, ", but a panel ",
         holds_sums ? "and its sums span " : "of a K block spans ", span, " elements; use ", span,
         " or more, or leave it automatic");
}

void check_blocks_apart(const geometry& m) {
  if (m.k_blocks() == 1 && m.k_block_stride >= 0) return;
  const dim last = m.panels() - 1;
  const dim last_columns =
      m.column_interleave > 1 ? m.panel_width : m.padded_n() - last * m.panel_width;
  const dim span =
      last * m.panel_stride + (m.k_block - m.k_group) * m.panel_ld(last) + last_columns * m.k_group;
  if (m.k_block_stride >= span) return;
  refuse(status::invalid_argument, "dst.k_block_stride is ", m.k_block_stride,
         ", but a block spans ", span, " elements and blocks may not overlap; use ", span,
         " or more, or leave it automatic");
}

void check_size(const valid_desc& valid, const geometry& m, rules::overflow_watch size) {
  const bool holds_sums = m.sums_at == sums_place::after_each_panel;
  dim end = size.add((m.panels() - 1) * m.panel_stride,
                     holds_sums ? m.panel_stride : m.panel_rows() * m.ld);
  end = size.add(size.add(end, m.data_offset), size.multiply(m.k_blocks() - 1, m.k_block_stride));
  const bool is_source_too = valid.desc.kind == transform_kind::convert_packed;
  size.multiply(end, address_units(std::max(m.packed_bits, is_source_too ? m.plain_bits : 0)));
  if (!size.overflowed()) return;
  refuse(status::too_large, "k is ", m.k, ", n is ", m.n, ", dst.panel_stride is ", m.panel_stride,
         " and dst.k_block_stride is ", valid.desc.dst.k_block_stride,
         ", but a packed matrix must be smaller than 2^63 bytes");
}

void check_edge(dim edge, dim extent, const char* field) {
  if (edge != extent) check_even(edge, field, "writes");
}

}  // namespace

void finish_measuring(const valid_desc& valid, geometry& m) {
  if (valid.desc.column_sums && m.n > std::numeric_limits<dim>::max() / sum_bytes) {
    refuse(status::too_large, "n is ", m.n,
           ", but the column sums must be smaller than 2^63 bytes");
  }
  rules::overflow_watch size;
  m.k_block_stride = valid.desc.dst.k_block_stride;
  if (m.k_block_stride == automatic) {
    const bool narrows = m.tail == column_tail::narrowed;
    const dim dense =
        m.k_block == 0
            ? 0
            : size.add(size.multiply(narrows ? m.whole_panels : m.panels(), m.panel_stride),
                       narrows ? size.multiply(m.k_block, m.tail_columns) : 0);
    m.k_block_stride = size.overflowed() ? 0 : std::max<dim>(dense, 0);
  }
  if (m.empty()) return;

  if (m.sums_at == sums_place::before_data) m.data_offset = size.multiply(m.padded_n(), sum_bytes);
  check_size(valid, m, size);
  check_panel_room(m);
  if (m.k_block != 0) check_blocks_apart(m);
  // A last panel that is not full still spreads its interleaved columns over its whole width.
  if (m.column_interleave > 1 && m.panels() > 1) {
    geometry filled = m;
    filled.tail = column_tail::zero_filled;
    rules::check_panels_apart(filled);
  }
  if (m.packed_bits == 4) check_packed_nibbles(m);
  const bool packed_source = valid.desc.kind == transform_kind::convert_packed;
  if (m.packed_bits == 4 || (packed_source && m.plain_bits == 4 && m.k_group > 1)) {
    check_nibble_strides(m);
  }
  if (m.plain_bits == 4 && valid.unpacks() && !m.plain.empty()) check_plain_nibbles(valid, m);
}

void check_whole_bytes(const valid_desc& valid, const geometry& m, const region& window) {
  if (row_of(valid.type_written()).bits != 4 || window.empty()) return;
  // Only padding completes a byte, and an unpacked matrix has none.
  constexpr dim never = -1;
  const bool pairs_columns = valid.unpacks() ? m.order == source_order::k_by_n : m.k_group == 1;
  if (pairs_columns) {
    check_edge(window.n_begin, never, "window.n_begin");
    check_edge(window.n_end, valid.unpacks() ? never : m.n, "window.n_end");
  } else {
    check_edge(window.k_begin, never, "window.k_begin");
    check_edge(window.k_end, valid.unpacks() ? never : m.k, "window.k_end");
  }
}

}  // namespace tilepack::layout

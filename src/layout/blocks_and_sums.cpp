#include "src/layout/blocks_and_sums.hpp"

#include <limits>

#include "src/layout/measure.hpp"

namespace tilepack::layout {
namespace {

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

}  // namespace

void place_blocks_and_sums(const valid_desc& valid, geometry& m) {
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
}

}  // namespace tilepack::layout

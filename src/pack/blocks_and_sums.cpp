#include "src/pack/blocks_and_sums.hpp"

#include "src/pack/measure.hpp"

namespace tilepack::packing {
namespace {

// Panels that hold sums, or belong to a K block, cannot stand side by side as others may.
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

// From the start of the last panel.
dim last_panel_end(const geometry& m) {
  const dim data = m.panel_rows() * m.ld;
  if (m.sums_at != sums_place::after_each_panel) return data;
  if (m.tail == column_tail::narrowed && m.tail_columns != 0) {
    return data + m.panel_width * sum_bytes;
  }
  rules::check_stride(m.panel_stride, "dst.panel_stride");
  return m.panel_stride;
}

void check_whole_size(const valid_desc& valid, const geometry& m) {
  if (m.k_blocks() > 1) rules::check_stride(m.k_block_stride, "dst.k_block_stride");
  const dim first_block = m.data_offset + (m.panels() - 1) * m.panel_stride + last_panel_end(m);
  rules::overflow_watch size;
  const dim elements = size.add(first_block, size.multiply(m.k_blocks() - 1, m.k_block_stride));
  const bool is_source_too = valid.desc.kind == transform_kind::convert_packed;
  rules::check_size(size, elements, std::max(m.packed_bits, is_source_too ? m.plain_bits : 0),
                    "k is ", m.k, ", n is ", m.n, ", dst.panel_stride is ", m.panel_stride,
                    " and dst.k_block_stride is ", m.k_block_stride);
}

// An empty matrix takes any `panel_stride`, so the product may mean nothing.
dim dense_block_stride(const geometry& m) {
  if (m.k_block == 0) return 0;
  const bool narrows = m.tail == column_tail::narrowed;
  rules::overflow_watch size;
  const dim dense = size.add(size.multiply(narrows ? m.whole_panels : m.panels(), m.panel_stride),
                             narrows ? size.multiply(m.k_block, m.tail_columns) : 0);
  return size.overflowed() ? 0 : std::max<dim>(dense, 0);
}

}  // namespace

void place_blocks_and_sums(const valid_desc& valid, geometry& m) {
  m.k_block_stride = valid.desc.dst.k_block_stride;
  if (m.k_block_stride == automatic) m.k_block_stride = dense_block_stride(m);
  if (m.empty()) return;

  if (m.sums_at == sums_place::before_data) m.data_offset = m.padded_n() * sum_bytes;
  check_whole_size(valid, m);
  check_panel_room(m);
  if (m.k_block != 0) check_blocks_apart(m);
  // A last panel that is not full still spreads its interleaved columns over its whole width.
  if (m.column_interleave > 1 && m.panels() > 1) {
    geometry filled = m;
    filled.tail = column_tail::zero_filled;
    rules::check_panels_apart(filled, "dst");
  }
}

}  // namespace tilepack::packing

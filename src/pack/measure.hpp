// Turns a descriptor and a call's shape into a geometry. It runs on every call that brings a shape,
// so it is inline.
#pragma once

#include <algorithm>

#include <tilepack/descriptor.hpp>

#include "src/core/geometry.hpp"
#include "src/core/layout_rules.hpp"
#include "src/pack/blocks_and_sums.hpp"
#include "src/pack/scale_rules.hpp"
#include "src/pack/source_formats.hpp"
#include "src/pack/validate.hpp"
#include "src/pack/whole_bytes.hpp"

namespace tilepack::packing {

[[gnu::always_inline]] inline region locate(dim k, dim n, const matrix_window& window) {
  return {window.k_begin, rules::checked_end(window.k_begin, window.k_end, k, "window", "k"),
          window.n_begin, rules::checked_end(window.n_begin, window.n_end, n, "window", "n")};
}

// The matrix that `valid` and `shape` name together. Fixed fields win over `shape`. The plain
// buffer holds `plain_window`, or else all of it. `Basic` promises `valid.is_basic`.
template <bool Basic = false>
[[gnu::always_inline]] inline geometry measure(const valid_desc& valid, const run_time_shape& shape,
                                               const matrix_window* plain_window = nullptr) {
  const transform_desc& desc = valid.desc;
  geometry m;  // not zeroed first: compilers do that with a slow `rep stos`
  m.k = rules::extent(desc.k, shape.k, "k");
  m.n = rules::extent(desc.n, shape.n, "n");
  m.plain_bits = valid.plain_bits;
  m.packed_bits = valid.packed_bits;
  m.order = desc.src.order;
  m.tail = desc.dst.tail;
  m.k_group = valid.k_group;
  m.k_align = valid.k_align;
  m.panel_width = desc.dst.panel_width > 0 ? desc.dst.panel_width : std::max<dim>(m.n, 1);
  m.column_interleave = Basic ? 1 : desc.dst.column_interleave;
  m.k_block = Basic || desc.dst.k_block == automatic ? 0 : desc.dst.k_block;
  m.last_block = desc.dst.last_block;
  m.sums_at = Basic ? sums_place::own_array : valid.sums_at;
  m.k_block_stride = m.data_offset = m.scale_rows = m.scale_bytes = 0;
  m.scale_type = data_type::implied;
  m.has_zero_points = false;

  m.plain = plain_window != nullptr ? locate(m.k, m.n, *plain_window) : region{0, m.k, 0, m.n};
  m.src_ld = rules::stride(desc.src.ld, shape.src_ld, m.plain_row_length());
  m.ld = rules::stride(desc.dst.ld, shape.dst_ld, m.panel_width);
  m.whole_panels = divide(m.n, m.panel_width);
  m.tail_columns = m.n - m.whole_panels * m.panel_width;

  m.padded_k = divide(m.k + m.k_align - 1, m.k_align) * m.k_align;
  rules::overflow_watch size;
  dim panel_elements = size.multiply(m.panel_rows(), m.ld);
  if (m.sums_at == sums_place::after_each_panel) {
    panel_elements = size.add(panel_elements, m.panel_width * sum_bytes);
  }
  if (!Basic && desc.dst.scales) panel_elements = place_records(*desc.dst.scales, m, size);
  // An empty matrix takes any `ld`, so its product may mean nothing.
  const dim dense_stride = size.overflowed() ? 0 : std::max<dim>(panel_elements, 0);
  m.panel_stride = rules::stride(desc.dst.panel_stride, shape.panel_stride, dense_stride);

  if (!m.empty()) {
    if (!m.plain.empty() && (Basic || desc.kind != transform_kind::convert_packed)) {
      // Any two rows of a gathered buffer may be asked for.
      rules::check_rows(!Basic && valid.gathers() ? 2 : m.plain_rows(), m.plain_row_length(),
                        m.src_ld, m.plain_bits, valid.names.plain, ".ld", "k is ", m.k, ", n is ",
                        m.n);
    }
    if (!Basic && desc.dst.scales) check_room_for_records(m, valid.names.packed);
    rules::check_packed(m, valid.names.packed);
  }
  if constexpr (!Basic) {
    if (valid.is_basic) return m;
    if (valid.has_format()) check_format_shape(valid, m);
    place_blocks_and_sums(valid, m);
    check_whole_bytes(valid, m);
  }
  return m;
}

// As `measure`, for a caller's shape: a value that a fixed field would override is a mistake.
template <bool Basic = false>
[[gnu::always_inline]] inline geometry measure_call(const valid_desc& valid,
                                                    const run_time_shape& shape,
                                                    const matrix_window* plain_window = nullptr) {
  const transform_desc& desc = valid.desc;
  rules::check_agrees(desc.k, shape.k, "k", "k");
  rules::check_agrees(desc.n, shape.n, "n", "n");
  rules::check_agrees(desc.src.ld, shape.src_ld, "src_ld", "src.ld");
  rules::check_agrees(desc.dst.ld, shape.dst_ld, "dst_ld", "dst.ld");
  rules::check_agrees(desc.dst.panel_stride, shape.panel_stride, "panel_stride",
                      "dst.panel_stride");
  return measure<Basic>(valid, shape, plain_window);
}

}  // namespace tilepack::packing

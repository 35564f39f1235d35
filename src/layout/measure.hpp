// The rules that depend on a shape or a window. They run on every call that brings one, so they
// are inline, and allocate only to refuse.
#pragma once

#include <algorithm>

#include <tilepack/descriptor.hpp>

#include "src/layout/blocks_and_sums.hpp"
#include "src/layout/geometry.hpp"
#include "src/layout/limit_rules.hpp"
#include "src/layout/refuse.hpp"
#include "src/layout/validate.hpp"
#include "src/layout/whole_bytes.hpp"

namespace tilepack::layout {
namespace rules {

inline dim extent(dim fixed, dim given, const char* field) {
  if (fixed != at_run_time) return fixed;
  if (given < 0) {
    refuse(status::invalid_argument, "shape.", field, " is ", given, ", but ", field,
           " is at_run_time, so each call must give a value of 0 or more");
  }
  check_dimension(given, field);
  return given;
}

inline dim stride(dim fixed, dim given, dim dense) {
  const dim chosen = fixed == at_run_time ? given : fixed;
  return chosen == automatic ? dense : chosen;
}

// A plain matrix that is not empty. `field` names its `ld`, and `extents` what it is made from.
template <class... Parts>
[[gnu::always_inline]] inline void check_rows(dim rows, dim row_length, dim ld, dim bits,
                                              const char* field, Parts... extents) {
  if (ld < row_length && (rows > 1 || ld < 0)) {
    refuse(status::invalid_argument, field, " is ", ld, ", but a row has ", row_length,
           " elements; use ", row_length, " or more, or leave it automatic");
  }
  if (rows > 1) check_stride(ld, field);
  overflow_watch size;
  const dim elements = size.add(size.multiply(rows - 1, ld), row_length);
  check_size(size, elements, bits, extents..., " and ", field, " is ", ld);
}

// Panels follow one another, or stand side by side within the rows that `ld` spans.
[[gnu::always_inline]] inline void check_panels_apart(const geometry& m) {
  const dim panel_row = m.panel_width * m.k_group;
  const dim panel_span = m.panel_span();
  if (m.panel_stride >= panel_span) return;
  const dim last_row = (m.padded_n() - (m.panels() - 1) * m.panel_width) * m.k_group;
  const bool side_by_side = m.panel_stride >= panel_row && m.panel_ld(m.panels() - 1) == m.ld &&
                            (m.panels() - 1) * m.panel_stride + last_row <= m.ld * m.k_group;
  if (side_by_side) return;
  refuse(status::invalid_argument, "dst.panel_stride is ", m.panel_stride, ", but a panel spans ",
         panel_span, " elements and panels may not overlap; use ", panel_span,
         " or more, or leave it automatic");
}

[[gnu::always_inline]] inline void check_destination(const geometry& m) {
  const bool spans_panel = m.tail == column_tail::zero_filled || m.column_interleave > 1;
  const dim columns = spans_panel ? m.panel_width : std::min(m.panel_width, m.n);
  if (m.ld < columns) {
    refuse(status::invalid_argument, "dst.ld is ", m.ld, ", but a panel has ", columns,
           " columns; use ", columns, " or more, or leave it automatic");
  }
  if (m.panel_stride < 0) {
    refuse(status::invalid_argument, "dst.panel_stride is ", m.panel_stride,
           ", but must be 0 or more, or automatic");
  }
  check_stride(m.ld, "dst.ld");
  overflow_watch size;
  const dim panel = size.multiply(m.panel_rows(), m.ld);
  check_size(size, panel, m.packed_bits, m.k_block != 0 ? "dst.k_block is " : "k is ",
             m.k_block != 0 ? m.k_block : m.k, ", dst.k_align is ", m.k_align, " and dst.ld is ",
             m.ld);
  if (m.panels() == 1) return;

  check_stride(m.panel_stride, "dst.panel_stride");
  const dim elements = size.add(size.multiply(m.panels() - 1, m.panel_stride), panel);
  check_size(size, elements, m.packed_bits, "k is ", m.k, ", n is ", m.n, ", dst.panel_width is ",
             m.panel_width, ", dst.ld is ", m.ld, " and dst.panel_stride is ", m.panel_stride);
  check_panels_apart(m);
}

// Returns the end, which is the extent if it is automatic. `owner` names the struct of the fields.
inline dim checked_end(dim begin, dim end, dim extent, const char* owner, const char* axis) {
  if (end == automatic) end = extent;
  if (begin >= 0 && begin <= end && end <= extent) return end;
  refuse(status::invalid_argument, owner, ".", axis, "_begin is ", begin, " and ", owner, ".", axis,
         "_end is ", end, ", but they must be in order, from 0 to ", axis, ", which is ", extent);
}

inline void check_agrees(dim fixed, dim given, const char* shape_field, const char* field) {
  if (given == automatic || fixed == at_run_time || given == fixed) return;
  refuse(status::invalid_argument, "shape.", shape_field, " is ", given, ", but ", field,
         " is not at_run_time; leave it automatic, or make that field at_run_time");
}

}  // namespace rules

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
  m.k_block_stride = m.data_offset = 0;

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
  // An empty matrix takes any `ld`, so its product may mean nothing.
  const dim dense_stride = size.overflowed() ? 0 : std::max<dim>(panel_elements, 0);
  m.panel_stride = rules::stride(desc.dst.panel_stride, shape.panel_stride, dense_stride);

  if (!m.empty()) {
    if (!m.plain.empty() && (Basic || desc.kind != transform_kind::convert_packed)) {
      // Any two rows of a gathered buffer may be asked for.
      rules::check_rows(!Basic && valid.gathers() ? 2 : m.plain_rows(), m.plain_row_length(),
                        m.src_ld, m.plain_bits, "src.ld", "k is ", m.k, ", n is ", m.n);
    }
    rules::check_destination(m);
  }
  if constexpr (!Basic) {
    if (valid.is_basic) return m;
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

}  // namespace tilepack::layout

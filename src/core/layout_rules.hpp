// The rules for extents and strides. They run on every call that brings a shape, so they are
// inline, and allocate only to refuse.
#pragma once

#include <algorithm>

#include <tilepack/descriptor.hpp>

#include "src/core/geometry.hpp"
#include "src/core/limit_rules.hpp"
#include "src/core/refuse.hpp"

namespace tilepack::rules {

inline void check_not_negative(dim extent, const char* field) {
  if (extent >= 0 || extent == at_run_time) return;
  refuse(status::invalid_argument, field, " is ", extent,
         ", but must be 0 or more, or at_run_time");
}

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

// A plain matrix that is not empty. `owner` and `field` name its `ld`, and `extents` what it is
// made from.
template <class... Parts>
[[gnu::always_inline]] inline void check_rows(dim rows, dim row_length, dim ld, dim bits,
                                              const char* owner, const char* field,
                                              Parts... extents) {
  if (ld < row_length && (rows > 1 || ld < 0)) {
    refuse(status::invalid_argument, owner, field, " is ", ld, ", but a row has ", row_length,
           " elements; use ", row_length, " or more, or leave it automatic");
  }
  if (rows > 1) check_stride(ld, owner, field);
  overflow_watch size;
  const dim elements = size.add(size.multiply(rows - 1, ld), row_length);
  check_size(size, elements, bits, extents..., " and ", owner, field, " is ", ld);
}

// Panels follow one another, or stand side by side within the rows that `ld` spans.
[[gnu::always_inline]] inline void check_panels_apart(const geometry& m, const char* owner) {
  const dim panel_row = m.panel_width * m.k_group;
  const dim panel_span = m.panel_span();
  if (m.panel_stride >= panel_span) return;
  const dim last_row = (m.padded_n() - (m.panels() - 1) * m.panel_width) * m.k_group;
  const bool side_by_side = m.panel_stride >= panel_row && m.panel_ld(m.panels() - 1) == m.ld &&
                            (m.panels() - 1) * m.panel_stride + last_row <= m.ld * m.k_group;
  if (side_by_side) return;
  refuse(status::invalid_argument, owner, ".panel_stride is ", m.panel_stride,
         ", but a panel spans ", panel_span, " elements and panels may not overlap; use ",
         panel_span, " or more, or leave it automatic");
}

// `owner` names the packed layout.
[[gnu::always_inline]] inline void check_packed(const geometry& m, const char* owner) {
  const bool spans_panel = m.tail == column_tail::zero_filled || m.column_interleave > 1;
  const dim columns = spans_panel ? m.panel_width : std::min(m.panel_width, m.n);
  if (m.ld < columns) {
    refuse(status::invalid_argument, owner, ".ld is ", m.ld, ", but a panel has ", columns,
           " columns; use ", columns, " or more, or leave it automatic");
  }
  if (m.panel_stride < 0) {
    refuse(status::invalid_argument, owner, ".panel_stride is ", m.panel_stride,
           ", but must be 0 or more, or automatic");
  }
  check_stride(m.ld, owner, ".ld");
  overflow_watch size;
  const dim panel = size.multiply(m.panel_rows(), m.ld);
  check_size(size, panel, m.packed_bits, m.k_block != 0 ? owner : "",
             m.k_block != 0 ? ".k_block is " : "k is ", m.k_block != 0 ? m.k_block : m.k, ", ",
             owner, ".k_align is ", m.k_align, " and ", owner, ".ld is ", m.ld);
  if (m.panels() == 1) return;

  check_stride(m.panel_stride, owner, ".panel_stride");
  const dim elements = size.add(size.multiply(m.panels() - 1, m.panel_stride), panel);
  check_size(size, elements, m.packed_bits, "k is ", m.k, ", n is ", m.n, ", ", owner,
             ".panel_width is ", m.panel_width, ", ", owner, ".ld is ", m.ld, " and ", owner,
             ".panel_stride is ", m.panel_stride);
  check_panels_apart(m, owner);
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

inline dim agreed(dim fixed, dim given, const char* shape_field, const char* field) {
  if (fixed == at_run_time) return given;
  check_agrees(fixed, given, shape_field, field);
  return fixed;
}

}  // namespace tilepack::rules

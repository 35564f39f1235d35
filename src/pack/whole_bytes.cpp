#include "src/pack/whole_bytes.hpp"

#include "src/core/refuse.hpp"

namespace tilepack::packing {
namespace {

void check_even(dim value, const char* field, const char* what) {
  if (value % 2 == 0) return;
  refuse(status::invalid_argument, field, " is ", value, ", but then 4-bit ", what,
         " would start or end in mid-byte; it must be even");
}

// With a `k_group` of 1, two columns share a byte.
void check_paired_columns(const geometry& m) {
  if (m.tail != column_tail::zero_filled) check_even(m.n, "n", "rows");
  check_even(m.panel_width, "dst.panel_width", "rows");
  check_even(m.ld, "dst.ld", "rows");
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

void check_edge(dim edge, dim extent, const char* field) {
  if (edge != extent) check_even(edge, field, "writes");
}

}  // namespace

void check_whole_bytes(const valid_desc& valid, const geometry& m) {
  if (m.empty()) return;
  if (m.packed_bits == 4 && m.k_group == 1) check_paired_columns(m);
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

}  // namespace tilepack::packing

#include "src/layout/geometry.hpp"

namespace tilepack::layout {

buffer_sizes sizes_of(const geometry& matrix, const region& window) {
  const auto bytes = [&](dim elements) {
    return static_cast<std::size_t>(elements * matrix.element_bytes);
  };
  buffer_sizes sizes;
  if (matrix.empty()) return sizes;
  const dim last_panel = matrix.panels() - 1;
  const dim last_start = last_panel * matrix.panel_stride;
  const dim whole_rows = matrix.padded_k * matrix.panel_ld(last_panel);
  // Panels that stand side by side share their rows.
  const bool side_by_side = last_panel > 0 && matrix.panel_stride < matrix.panel_span();
  sizes.padded_bytes = bytes(side_by_side ? std::max(whole_rows, last_start + matrix.panel_span())
                                          : last_start + whole_rows);
  if (window.empty()) return sizes;

  // Validation only admits layouts whose last row and column lie furthest out.
  const region written = with_padding(matrix, window);
  sizes.source_bytes = bytes(matrix.source_offset(window.k_end - 1, window.n_end - 1) + 1);
  sizes.required_bytes = bytes(matrix.packed_offset(written.k_end - 1, written.n_end - 1) + 1);
  return sizes;
}

}  // namespace tilepack::layout

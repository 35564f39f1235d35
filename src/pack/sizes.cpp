#include "src/pack/sizes.hpp"

#include <algorithm>

#include "src/core/steps.hpp"
#include "src/pack/source_formats.hpp"

namespace tilepack::packing {
namespace {

// Through `length` elements of the last of `rows` rows.
std::size_t gathered_bytes(dim rows, dim ld, dim length, dim bits, dim source_rows) {
  if (rows == 0) return 0;
  rules::overflow_watch size;
  const dim elements = size.add(size.multiply(rows - 1, ld), length);
  rules::check_size(size, elements, bits, "source_rows is ", source_rows, " and rows are ", ld,
                    " elements apart");
  return bytes_of(elements, bits);
}

void check_source_rows(dim source_rows) {
  rules::check_dimension(source_rows, "source_rows");
  if (source_rows >= 0) return;
  refuse(status::invalid_argument, "source_rows is ", source_rows, ", but with gather the sizes ",
         "depend on it; give the rows of the plain buffer in transform_args");
}

std::size_t plain_bytes(const valid_desc& valid, const call& asked, dim source_rows) {
  const geometry& m = asked.matrix;
  if (valid.has_format()) return source_bytes_in_format(valid, m, asked.window);
  if (!valid.gathers() || valid.looks_up())
    return bytes_of(plain_end(m, asked.window), m.plain_bits);
  check_source_rows(source_rows);
  const dim length = m.order == source_order::k_by_n ? asked.window.n_end : asked.window.k_end;
  return gathered_bytes(source_rows, m.src_ld, length, m.plain_bits, source_rows);
}

std::size_t grid_bytes(const valid_desc& valid, const call& asked, const value_grid& grid,
                       dim source_rows) {
  if (grid.bits == 0 || asked.window.empty()) return 0;
  const dim row = asked.window.k_end - 1;
  const dim column = asked.window.n_end - 1;
  if (!valid.gathers()) return bytes_of(grid.offset(row, column) + 1, grid.bits);

  const bool by_k = asked.matrix.order == source_order::k_by_n;
  const dim shared = by_k ? grid.k_extent : grid.n_extent;
  const dim rows = shared == 0 || source_rows == 0 ? std::min<dim>(source_rows, 1)
                                                   : (source_rows - 1) / shared + 1;
  return gathered_bytes(rows, by_k ? grid.k_stride : grid.n_stride,
                        (by_k ? grid.offset(0, column) : grid.offset(row, 0)) + 1, grid.bits,
                        source_rows);
}

// Any column of the packed matrix may be asked for.
std::size_t looked_up_bytes(const call& asked, dim columns) {
  const geometry& m = asked.matrix;
  check_source_rows(columns);
  if (columns == 0) return 0;
  rules::overflow_watch size;
  rules::check_size(size, size.multiply(steps_over(columns, m.panel_width), m.panel_stride),
                    m.packed_bits, "source_rows is ", columns, " and dst.panel_stride is ",
                    m.panel_stride);
  return packed_end_bytes(m, {asked.window.k_begin, asked.window.k_end, 0, columns});
}

dim sums_end_bytes(const call& asked) {
  const dim end = summed_end(asked.matrix, asked.window);
  return end == asked.window.n_begin ? 0 : asked.matrix.sum_offset_bytes(end - 1) + sum_bytes;
}

}  // namespace

std::size_t padded_bytes(const geometry& m) {
  if (m.empty()) return 0;
  if (m.scale_rows != 0) return bytes_of(m.panels() * m.panel_stride, m.packed_bits);
  const dim panel = m.panels() - 1;
  const dim block = m.k_blocks() - 1;
  const dim start = m.packed_offset(block * m.k_block, panel, 0);
  const dim whole_rows = m.rows_in(block) * m.panel_ld(panel);
  dim end = start + whole_rows;
  if (m.sums_at == sums_place::after_each_panel) {
    const bool is_narrowed = m.tail == column_tail::narrowed && m.tail_columns != 0;
    end = is_narrowed ? end + m.tail_columns * sum_bytes : std::max(end, start + m.panel_stride);
  } else if (panel > 0 && m.panel_stride < m.panel_span()) {
    // Panels that stand side by side share their rows.
    end = std::max(m.data_offset + whole_rows, start + m.panel_span());
  }
  return bytes_of(end, m.packed_bits);
}

std::size_t bytes_read(const valid_desc& valid, const call& asked, dim source_rows) {
  if (asked.window.empty()) return 0;
  if (valid.desc.kind == transform_kind::pack) return plain_bytes(valid, asked, source_rows);
  if (valid.looks_up()) return looked_up_bytes(asked, source_rows);
  if (valid.unpacks()) return packed_end_bytes(asked.matrix, asked.window);
  return bytes_of(packed_end(asked.matrix, asked.window), valid.plain_bits);
}

std::size_t bytes_written(const valid_desc& valid, const call& asked, dim source_rows) {
  const geometry& m = asked.matrix;
  if (valid.unpacks()) return asked.window.empty() ? 0 : plain_bytes(valid, asked, source_rows);
  const std::size_t data_bytes =
      asked.window.empty() ? 0 : packed_end_bytes(m, with_padding(m, asked.window));
  const dim sums_end = m.sums_at == sums_place::own_array ? 0 : sums_end_bytes(asked);
  return std::max(data_bytes, static_cast<std::size_t>(sums_end));
}

std::size_t sums_array_bytes(const valid_desc& valid, const call& asked) {
  return valid.has_sums_array() ? static_cast<std::size_t>(sums_end_bytes(asked)) : 0;
}

transform_bytes buffer_bytes(const valid_desc& valid, const call& asked, dim source_rows) {
  transform_bytes sizes{bytes_read(valid, asked, source_rows),
                        bytes_written(valid, asked, source_rows), sums_array_bytes(valid, asked),
                        grid_bytes(valid, asked, asked.grids.scales, source_rows),
                        grid_bytes(valid, asked, asked.grids.zero_points, source_rows)};
  if (asked.window.empty()) return sizes;
  if (valid.has_format() && valid.desc.zero_points) {
    sizes.zero_points =
        zero_point_bytes_in_format(valid, asked.matrix, asked.grids.zero_points, asked.window);
  }
  if (valid.takes_group_indices()) sizes.indices = bytes_of(asked.window.k_end, 32);
  if (valid.gathers()) {
    sizes.indices = bytes_of(indices_of(asked.matrix, asked.window).end, 8 * valid.index_bytes());
  }
  return sizes;
}

}  // namespace tilepack::packing

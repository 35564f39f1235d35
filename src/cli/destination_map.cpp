#include "src/cli/destination_map.hpp"

#include <algorithm>
#include <limits>
#include <tilepack/transform.hpp>

namespace tilepack::cli {
namespace {

constexpr dim sum_elements = 4;  // Only 8-bit destinations have sums.

dim parts_of(dim whole, dim part) { return (whole + part - 1) / part; }

}  // namespace

destination_map::destination_map(const transform_desc& desc)
    : desc_(desc),
      layout_(resolve(desc)),
      bits_(element_bits(is_plain() ? desc.src.type : desc.dst.type)),
      size_(static_cast<dim>(transform::padded_bytes(desc)) * 8 / bits_),
      plain_ld_(std::max(desc.src.ld, by_k() ? desc.n : desc.k)),
      panels_(parts_of(desc.n, layout_.panel_width)),
      padded_k_(parts_of(desc.k, layout_.k_align) * layout_.k_align),
      padded_n_(layout_.tail == column_tail::zero_filled ? panels_ * layout_.panel_width : desc.n),
      first_panel_(element_offset(desc, 0, 0)),
      scales_(layout_.scales.value_or(group_scales{})) {
  if (scales_.k == automatic) scales_.k = desc.k;
  if (is_plain()) size_ = offset_of(desc.k - 1, desc.n - 1) + 1;
}

dim destination_map::offset_of(dim k, dim n) const {
  if (!is_plain()) return element_offset(desc_, k, n);
  return by_k() ? k * plain_ld_ + n : n * plain_ld_ + k;
}

map_line destination_map::line_at(dim offset) const {
  if (offset >= size_) return {line_kind::gap, size_, std::numeric_limits<dim>::max()};
  if (is_plain()) return plain_line_at(offset);
  if (offset < first_panel_) return {line_kind::sums, 0, first_panel_, 0, 0, {}, sum_elements};
  const k_block block = block_at(offset);
  const dim panel_span =
      (block.rows - layout_.k_group) * layout_.ld + layout_.panel_width * layout_.k_group;
  const bool side_by_side = panels_ > 1 && block.panel_stride < panel_span;
  return side_by_side ? line_side_by_side(block, offset) : line_in_panel(block, offset);
}

map_line destination_map::plain_line_at(dim offset) const {
  const dim row = offset / plain_ld_;
  const dim begin = row * plain_ld_;
  const dim edge = begin + (by_k() ? desc_.n : desc_.k);
  return {line_kind::row,   begin,       std::min(begin + plain_ld_, size_), by_k() ? row : 0,
          by_k() ? 0 : row, {edge, edge}};
}

destination_map::k_block destination_map::block_at(dim offset) const {
  if (layout_.k_block == automatic)
    return {first_panel_, size_, 0, padded_k_, layout_.panel_stride};
  const dim last = (padded_k_ - 1) / layout_.k_block;
  const dim index =
      last == 0 ? 0 : std::min(last, (offset - first_panel_) / layout_.k_block_stride);
  const dim begin = first_panel_ + index * layout_.k_block_stride;
  const dim first_k = index * layout_.k_block;
  const dim rows = std::min(layout_.k_block, padded_k_ - first_k);
  const dim dropped_rows = layout_.last_block == block_tail::shortened ? layout_.k_block - rows : 0;
  return {begin, index == last ? size_ : begin + layout_.k_block_stride, first_k, rows,
          layout_.panel_stride - dropped_rows * layout_.ld};
}

map_line destination_map::packed_row(dim begin, dim end, dim first_k, dim panel) const {
  const dim first_n = panel * layout_.panel_width;
  const dim columns = std::min(layout_.panel_width, desc_.n - first_n);
  return {line_kind::row,
          begin,
          end,
          first_k,
          first_n,
          {begin + columns * layout_.k_group, begin + layout_.panel_width * layout_.k_group}};
}

dim destination_map::record_elements() const {
  return layout_.ld * (element_bits(scales_.type) + (scales_.zero_points ? 8 : 0)) / bits_;
}

map_line destination_map::record_line(dim panel, dim offset) const {
  const dim panel_end = (panel + 1) * layout_.panel_stride;
  const dim group = (panel_end - 1 - offset) / record_elements();
  const dim record = panel_end - (group + 1) * record_elements();
  const dim scales_end = record + layout_.ld * element_bits(scales_.type) / bits_;
  const bool is_scale = offset < scales_end;
  const dim begin = is_scale ? record : scales_end;
  const dim width = (is_scale ? element_bits(scales_.type) : 8) / bits_;
  const dim first_n = panel * layout_.panel_width;
  const dim columns = std::min(layout_.panel_width, desc_.n - first_n);
  return {is_scale ? line_kind::scales : line_kind::zero_points,
          begin,
          begin + layout_.ld * width,
          group * scales_.k,
          first_n,
          {begin + columns * width, begin + layout_.panel_width * width},
          width};
}

// A panel's rows come first, and then perhaps a gap, and its records or its sums and another gap.
map_line destination_map::line_in_panel(const k_block& block, dim offset) const {
  const dim panel =
      panels_ == 1 ? 0 : std::min(panels_ - 1, (offset - block.begin) / block.panel_stride);
  const dim begin = block.begin + panel * block.panel_stride;
  const dim end = panel == panels_ - 1 ? block.end : begin + block.panel_stride;
  const dim first_n = panel * layout_.panel_width;
  const dim columns = std::min(layout_.panel_width, padded_n_ - first_n);
  const bool is_narrowed = layout_.tail == column_tail::narrowed && columns < layout_.panel_width;
  const dim ld = is_narrowed ? columns : layout_.ld;

  dim gap_end = end;
  if (desc_.column_sums && desc_.dst.sums_at == sums_place::after_each_panel) {
    gap_end = begin + (is_narrowed ? block.rows * ld
                                   : block.panel_stride - layout_.panel_width * sum_elements);
    const dim sums_end = gap_end + columns * sum_elements;
    if (offset >= sums_end) return {line_kind::gap, sums_end, end};
    if (offset >= gap_end)
      return {line_kind::sums, gap_end, sums_end, 0, first_n, {}, sum_elements};
  }
  if (layout_.scales) {
    gap_end -= parts_of(desc_.k, scales_.k) * record_elements();
    if (offset >= gap_end) return record_line(panel, offset);
  }
  const dim rows_end = std::min(begin + block.rows * ld, gap_end);
  if (offset >= rows_end) return {line_kind::gap, rows_end, gap_end};
  const dim row_length = ld * layout_.k_group;
  const dim row = (offset - begin) / row_length;
  const dim row_begin = begin + row * row_length;
  return packed_row(row_begin, std::min(row_begin + row_length, rows_end),
                    block.first_k + row * layout_.k_group, panel);
}

// Every panel has a part of each row of `ld` columns.
map_line destination_map::line_side_by_side(const k_block& block, dim offset) const {
  const dim row_length = layout_.ld * layout_.k_group;
  const dim row = std::min((offset - block.begin) / row_length, block.rows / layout_.k_group - 1);
  const dim row_begin = block.begin + row * row_length;
  const dim panel = std::min(panels_ - 1, (offset - row_begin) / block.panel_stride);
  const dim begin = row_begin + panel * block.panel_stride;
  const bool is_last_row = (row + 1) * layout_.k_group == block.rows;
  const dim row_end = is_last_row ? block.end : row_begin + row_length;
  return packed_row(begin, panel == panels_ - 1 ? row_end : begin + block.panel_stride,
                    row * layout_.k_group, panel);
}

map_cell destination_map::cell_at(const map_line& line, dim offset) const {
  const dim along = offset - line.begin;
  if (line.kind == line_kind::gap) return {offset};
  if (line.kind == line_kind::sums)
    return {offset, content::sum, 0, line.first_n + along / sum_elements};
  if (is_plain()) {
    if (offset >= line.edges[0]) return {offset};
    return {offset, content::element, by_k() ? line.first_k : along, by_k() ? along : line.first_n};
  }
  const bool is_row = line.kind == line_kind::row;
  const dim place = along / (is_row ? layout_.k_group : line.cell_width);
  const dim runs = layout_.column_interleave;
  const dim n = line.first_n + place % runs * (layout_.panel_width / runs) + place / runs;
  const dim k = line.first_k + (is_row ? along % layout_.k_group : 0);
  if (place >= layout_.panel_width || n >= padded_n_) return {offset};
  if (k >= desc_.k || n >= desc_.n) return {offset, content::zero};
  if (is_row) return {offset, content::element, k, n};
  return {offset, line.kind == line_kind::scales ? content::scale : content::zero_point, k, n};
}

}  // namespace tilepack::cli

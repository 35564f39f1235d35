#include "tests/support/formula.hpp"

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <random>
#include <utility>

namespace tilepack::test {
namespace {

matrix_window with_ends(const pack_case& call) {
  const matrix_window given = call.window.value_or(matrix_window{});
  return {given.k_begin, or_default(given.k_end, call.desc.k), given.n_begin,
          or_default(given.n_end, call.desc.n)};
}

// A scatter's are distinct, since it does not say which of two rows wins.
std::vector<dim> draw_indices(const pack_case& call, dim count) {
  std::minstd_rand random(call.data_seed + 1);
  const auto rows = static_cast<std::size_t>(call.source_rows);
  std::vector<dim> indices(static_cast<std::size_t>(count));
  if (call.desc.kind != transform_kind::unpack) {
    for (dim& index : indices) index = static_cast<dim>(random() % rows);
    return indices;
  }
  std::vector<dim> unused(rows);
  std::iota(unused.begin(), unused.end(), 0);
  for (dim& index : indices) {
    index = std::exchange(unused[random() % unused.size()], unused.back());
    unused.pop_back();
  }
  return indices;
}

}  // namespace

packed_formula::packed_formula(const transform_desc& desc)
    : g(k_group_of(desc.dst)),
      width(std::max<dim>(or_default(desc.dst.panel_width, desc.n), 1)),
      interleave_(desc.dst.column_interleave),
      narrow_ld_(desc.n % width),
      sums_at_(desc.column_sums ? desc.dst.sums_at : sums_place::own_array) {
  const packed_layout& dst = desc.dst;
  ld = or_default(dst.ld, width);
  // An empty matrix may have strides and extents whose products overflow.
  if (desc.k == 0 || desc.n == 0) {
    padded_k = padded_n = block_rows = panel_stride = block_stride = 0;
    return;
  }
  padded_k = round_up(desc.k, or_default(dst.k_align, g));
  padded_n = dst.tail == column_tail::zero_filled ? round_up(desc.n, width) : desc.n;
  block_rows = or_default(dst.k_block, padded_k);
  const dim sums_bytes = sums_at_ == sums_place::after_each_panel ? 4 * width : 0;
  panel_stride = dst.panel_stride != automatic ? dst.panel_stride : block_rows * ld + sums_bytes;
  if (dst.tail == column_tail::narrowed) narrow_panel_ = desc.n / width;
  if (sums_at_ == sums_place::before_data) data_start_ = 4 * padded_n;
  if (dst.last_block == block_tail::shortened) {
    rows_lacking_ = round_up(padded_k, block_rows) - padded_k;
  }

  block_stride = std::max<dim>(dst.k_block_stride, 0);
  if (dst.k_block == automatic || dst.k_block_stride != automatic) return;
  block_stride = desc.n / width * panel_stride;
  if (narrow_ld_ != 0) block_stride += narrow_panel_ < 0 ? panel_stride : block_rows * narrow_ld_;
}

dim packed_formula::offset(dim k, dim n) const {
  const dim block = k < block_rows ? 0 : k / block_rows;
  const dim row = k - block * block_rows;
  const bool is_last_block = padded_k - block * block_rows <= block_rows;
  const dim stride = panel_stride - (is_last_block ? rows_lacking_ * ld : 0);
  const dim panel = n / width;
  dim place = n % width;
  if (interleave_ != 1) {
    const dim run = width / interleave_;
    place = place % run * interleave_ + place / run;
  }
  const dim in_group = row & (g - 1);
  return data_start_ + block * block_stride + panel * stride +
         (row - in_group) * (panel == narrow_panel_ ? narrow_ld_ : ld) + place * g + in_group;
}

dim packed_formula::sum_offset_bytes(dim n) const {
  if (sums_at_ != sums_place::after_each_panel) return 4 * n;
  const dim panel = n / width;
  const dim first = panel == narrow_panel_ ? padded_k * narrow_ld_ : panel_stride - 4 * width;
  return panel * panel_stride + first + 4 * (n % width);
}

call_formula::call_formula(const pack_case& call)
    : desc(call.desc), window(with_ends(call)), packed(desc), source_rows_(call.source_rows) {
  position extent{desc.k, desc.n};
  if (desc.gather != index_type::none && !is_empty()) {
    indices = draw_indices(call, stored_row(extent));
  }
  if (call.plain_is_window) {
    plain_origin_ = {window.k_begin, window.n_begin};
    extent = {window.k_end - window.k_begin, window.n_end - window.n_begin};
  }
  plain_ld_ = or_default(desc.src.ld, rows_are_k() ? extent.n : extent.k);
}

matrix_window call_formula::padded_window() const {
  if (is_empty()) return window;
  return {window.k_begin, window.k_end == desc.k ? packed.padded_k : window.k_end, window.n_begin,
          window.n_end == desc.n ? packed.padded_n : window.n_end};
}

bool call_formula::has_sums() const {
  return desc.column_sums && desc.kind != transform_kind::unpack &&
         (desc.k != 0 || !sums_lie_in_dst());
}

dim call_formula::end_of_cleared_sums() const {
  if (!has_sums() || window.k_begin != 0 || window.n_begin == window.n_end) return window.n_begin;
  return sums_lie_in_dst() && window.n_end == desc.n ? packed.padded_n : window.n_end;
}

position call_formula::with_row(position at, dim row) const {
  return rows_are_k() ? position{row, at.n} : position{at.k, row};
}

position call_formula::in_buffer(position at) const {
  return indices.empty() ? at : with_row(at, indices.begin()[stored_row(at)]);
}

position call_formula::furthest_in_buffer() const {
  const position last{window.k_end - 1, window.n_end - 1};
  return indices.empty() ? last : with_row(last, source_rows_ - 1);
}

dim call_formula::plain_offset(position at) const {
  const dim k = at.k - plain_origin_.k;
  const dim n = at.n - plain_origin_.n;
  return rows_are_k() ? k * plain_ld_ + n : n * plain_ld_ + k;
}

dim call_formula::value_offset(const block_values& values, position at) const {
  const auto block = [](dim index, dim extent) { return extent == automatic ? 0 : index / extent; };
  const dim k = block(at.k, values.k);
  const dim n = block(at.n, values.n);
  if (rows_are_k() != values.transposed) {
    return k * or_default(values.ld, block(desc.n - 1, values.n) + 1) + n;
  }
  return n * or_default(values.ld, block(desc.k - 1, values.k) + 1) + k;
}

}  // namespace tilepack::test

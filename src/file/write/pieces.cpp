#include "src/file/write/pieces.hpp"

#include <algorithm>
#include <numeric>
#include <tilepack/transform.hpp>

namespace tilepack::file {
namespace {

dim round_up(dim value, dim step) { return steps_over(value, step) * step; }

// The least multiple of both, or else the extent: a step that covers it cuts nothing.
dim common_step(dim a, dim b, dim extent) {
  const dim times = b / std::gcd(a, b);
  return times > extent / a ? extent : a * times;
}

dim fitted(dim wanted, dim step, dim extent) {
  return wanted >= extent ? extent : std::min(extent, std::max(wanted / step, dim{1}) * step);
}

// Not if panels or blocks reach into each other's rows, or may start in mid-byte.
bool can_cut(const transform_desc& whole) {
  const packed_layout& layout = whole.dst;
  const bool has_blocks = layout.k_block != automatic;
  const dim rows = has_blocks ? layout.k_block : round_up(whole.k, layout.k_align);
  const dim panels = steps_over(whole.n, layout.panel_width);
  if (layout.panel_stride < rows * layout.ld) return false;
  if (has_blocks) {
    const dim last_ld = layout.tail == column_tail::narrowed && whole.n % layout.panel_width != 0
                            ? whole.n % layout.panel_width
                            : layout.ld;
    if (layout.k_block_stride < (panels - 1) * layout.panel_stride + rows * last_ld) return false;
  }
  return element_bits(layout.type) != 4 || (layout.k_group > 1 && layout.panel_stride % 2 == 0 &&
                                            (!has_blocks || layout.k_block_stride % 2 == 0));
}

}  // namespace

void placement::add(dim buffer_offset, dim tensor_offset, dim bytes) {
  const run next{static_cast<std::uint64_t>(buffer_offset),
                 static_cast<std::uint64_t>(tensor_offset), static_cast<std::uint64_t>(bytes)};
  if (!runs.empty() && runs.back().buffer_offset + runs.back().bytes == next.buffer_offset &&
      runs.back().tensor_offset + runs.back().bytes == next.tensor_offset) {
    runs.back().bytes += next.bytes;
  } else {
    runs.push_back(next);
  }
}

void placement::read(const file_range& tensor, buffer& into) const {
  std::uint64_t placed_bytes = 0;
  for (const run& each : runs) placed_bytes += each.bytes;
  if (placed_bytes != buffer_bytes) into.clear();
  into.resize(buffer_bytes);
  for (const run& each : runs) {
    tensor.file->read(tensor.offset_bytes + each.tensor_offset,
                      std::span(into).subspan(each.buffer_offset, each.bytes));
  }
}

void placement::write(const buffer& from, const file_range& tensor) const {
  for (const run& each : runs) {
    tensor.file->write(tensor.offset_bytes + each.tensor_offset,
                       std::span(from).subspan(each.buffer_offset, each.bytes));
  }
}

std::vector<std::uint64_t> cell_array::shape() const {
  const auto along_k = static_cast<std::uint64_t>(steps_over(k, cell_k));
  const auto along_n = static_cast<std::uint64_t>(steps_over(n, cell_n));
  if (order == source_order::k_by_n) return {along_k, along_n};
  return {along_n, along_k};
}

placement cell_array::place(const piece& part) const {
  struct axis {
    dim first;
    dim count;
    dim extent;
  };
  axis rows{part.k_begin / cell_k, steps_over(part.k, cell_k), steps_over(k, cell_k)};
  axis columns{part.n_begin / cell_n, steps_over(part.n, cell_n), steps_over(n, cell_n)};
  if (order == source_order::n_by_k) std::swap(rows, columns);
  const dim row_bytes = columns.count * cell_bytes;
  placement found{static_cast<std::size_t>(rows.count * row_bytes)};
  for (dim i = 0; i < rows.count; ++i) {
    const dim row = part.matrix * rows.extent + rows.first + i;
    found.add(i * row_bytes, (row * columns.extent + columns.first) * cell_bytes, row_bytes);
  }
  return found;
}

cell_array plain_elements(const file_range& data, const packed_record& record, unsigned bits) {
  const transform_desc& desc = record.packing;
  cell_array array{data, desc.src.order, desc.k, desc.n, std::max(bits / 8, 1U)};
  if (bits == 4) (array.order == source_order::k_by_n ? array.cell_n : array.cell_k) = 2;
  return array;
}

// Whole panels of an n_by_k matrix are one run in both files, so they can be few and stay in the
// cache. A k_by_n piece takes a system call for each row and each panel, and writes cost the most.
piece_size usual_size(source_order plain_order, direction way) {
  if (plain_order == source_order::n_by_k) return {dim{1} << 18, 1};
  return {dim{1} << 20, way == direction::pack ? 2048 : 16384};
}

piece_grid::piece_grid(const packed_record& record, std::span<const cell_array> arrays,
                       piece_size size)
    : whole_(record.packing),
      matrices_(static_cast<dim>(record.matrices())),
      matrix_bytes_(static_cast<dim>(record.matrix_bytes())),
      piece_k_(whole_.k),
      piece_n_(whole_.n) {
  if (!can_cut(whole_)) return;
  const packed_layout& layout = whole_.dst;
  const dim k = whole_.k;
  const dim n = whole_.n;
  dim k_step = std::min(layout.k_block == automatic ? layout.k_align : layout.k_block, k);
  dim n_step = std::min(layout.panel_width, n);
  if (layout.scales) k_step = common_step(k_step, layout.scales->k, k);
  for (const cell_array& array : arrays) {
    if (array.cell_k < k) k_step = common_step(k_step, array.cell_k, k);
    if (array.cell_n < n) n_step = common_step(n_step, array.cell_n, n);
  }
  piece_k_ = fitted(size.elements / fitted(size.least_columns, n_step, n), k_step, k);
  piece_n_ = fitted(size.elements / piece_k_, n_step, n);
  k_pieces_ = steps_over(k, piece_k_);
  n_pieces_ = steps_over(n, piece_n_);
}

piece piece_grid::at(dim index) const {
  const dim k_begin = index % k_pieces_ * piece_k_;
  const dim n_begin = index / k_pieces_ % n_pieces_ * piece_n_;
  return {index / k_pieces_ / n_pieces_, k_begin, n_begin, std::min(piece_k_, whole_.k - k_begin),
          std::min(piece_n_, whole_.n - n_begin)};
}

bool piece_grid::is_run_of_panels(const piece& part) const {
  return part.k == whole_.k && (whole_.dst.k_block == automatic || part.n == whole_.n);
}

transform_desc piece_grid::desc_of(const piece& part) const {
  transform_desc desc = whole_;
  desc.k = part.k;
  desc.n = part.n;
  if (!is_run_of_panels(part)) desc.dst.panel_stride = desc.dst.k_block_stride = automatic;
  return desc;
}

placement piece_grid::place(const piece& part) const {
  const transform_desc desc = desc_of(part);
  const packed_layout layout = resolve(desc);
  const auto bytes_of = [bits = element_bits(layout.type)](dim count) { return count * bits / 8; };
  const auto in_tensor = [&](dim k, dim n) {
    return part.matrix * matrix_bytes_ + bytes_of(element_offset(whole_, k, part.n_begin + n));
  };
  placement found{transform::padded_bytes(desc)};
  if (is_run_of_panels(part)) {
    found.add(0, in_tensor(0, 0), static_cast<dim>(found.buffer_bytes));
    return found;
  }

  const dim padded_k = round_up(part.k, layout.k_align);
  const dim block_rows = layout.k_block == automatic ? padded_k : layout.k_block;
  for (dim k = 0; k < part.k; k += block_rows) {
    for (dim n = 0; n < part.n; n += layout.panel_width) {
      const bool is_narrowed =
          layout.tail == column_tail::narrowed && part.n - n < layout.panel_width;
      const dim start = bytes_of(element_offset(desc, k, n));
      found.add(
          start, in_tensor(part.k_begin + k, n),
          bytes_of(std::min(block_rows, padded_k - k) * (is_narrowed ? part.n - n : layout.ld)));
      if (!layout.scales) continue;
      // Records count backwards from the end of a panel.
      const dim record_bytes = layout.ld * (element_bits(layout.scales->type) / 8 +
                                            (layout.scales->zero_points ? 1 : 0));
      const dim own_bytes = steps_over(part.k, layout.scales->k) * record_bytes;
      const dim earlier_bytes = part.k_begin / layout.scales->k * record_bytes;
      found.add(start + bytes_of(layout.panel_stride) - own_bytes,
                in_tensor(0, n) + bytes_of(whole_.dst.panel_stride) - earlier_bytes - own_bytes,
                own_bytes);
    }
  }
  return found;
}

}  // namespace tilepack::file

// Where the scales, zero points and indices of a matrix lie.
#pragma once

#include <cstring>

#include "src/core/geometry.hpp"
#include "src/pack/validate.hpp"

namespace tilepack::packing {

// A `block_values` with its strides known. An axis whose extent is 0 has one value throughout.
struct value_grid {
  dim bits = 0;  // 0 if the descriptor has no such array
  dim k_extent = 0;
  dim n_extent = 0;
  dim k_stride = 0;
  dim n_stride = 0;

  // The records of a packed matrix skip a gap after each panel, and count their offsets in bytes.
  dim panel_width = 0;
  dim panel_gap = 0;
  bool is_in_records() const { return panel_width != 0; }

  // Along a gathered axis, the position is the row in the buffer.
  dim offset(dim row, dim column) const {
    return (k_extent == 0 ? 0 : divide(row, k_extent) * k_stride) +
           (n_extent == 0 ? 0 : divide(column, n_extent) * n_stride) +
           (is_in_records() ? divide(column, panel_width) * panel_gap : 0);
  }
};

struct operand_grids {
  value_grid scales;
  value_grid zero_points;
};

inline bool rows_are_k(const transform_desc& desc, const block_values& values) {
  return (desc.src.order == source_order::k_by_n) != values.transposed;
}

// Refuses an array whose rows overlap, or that is too large.
operand_grids measure_operands(const valid_desc& valid, const geometry& matrix);

// The positions in the indices that a window reads.
struct index_range {
  dim begin;
  dim end;
};

inline index_range indices_of(const geometry& matrix, const region& window) {
  if (matrix.order == source_order::k_by_n) return {window.k_begin, window.k_end};
  return {window.n_begin, window.n_end};
}

inline dim index_at(const valid_desc& valid, const void* indices, dim position) {
  const auto read = [&](auto index) {
    std::memcpy(&index, static_cast<const std::byte*>(indices) + position * dim{sizeof index},
                sizeof index);
    return dim{index};
  };
  return valid.desc.gather == index_type::s32 ? read(std::int32_t{}) : read(std::int64_t{});
}

}  // namespace tilepack::packing

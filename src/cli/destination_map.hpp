// What a call leaves at each place of its destination: the inverse of `element_offset`.
#pragma once

#include <array>
#include <tilepack/descriptor.hpp>

namespace tilepack::cli {

enum class content { element, zero, sum, scale, zero_point, untouched };

/// Offsets count the destination's elements. A sum or a scale may take the room of several.
struct map_cell {
  dim offset = 0;
  content holds = content::untouched;
  dim k = 0;  ///< Of an element, or the first row that a scale or zero point serves.
  dim n = 0;  ///< Of any of those, or of a sum.
};

enum class line_kind { row, sums, scales, zero_points, gap };

/// A packed row of one panel, a stored row of a plain matrix, a stretch of sums, either part of a
/// scale group's record, or a gap.
struct map_line {
  line_kind kind = line_kind::gap;
  dim begin = 0;
  dim end = 0;
  dim first_k = 0;
  dim first_n = 0;
  std::array<dim, 2> edges{};  ///< Offsets near which the matrix's columns or the panel's end.
  dim cell_width = 1;
};

inline bool writes_plain(const transform_desc& desc) {
  return desc.kind == transform_kind::unpack || desc.kind == transform_kind::look_up;
}

/// Answers by arithmetic alone, so the matrix may have any size.
class destination_map {
 public:
  /// `desc` is valid, not empty, and has no run-time field. A scatter is mapped as if index i were
  /// i.
  explicit destination_map(const transform_desc& desc);

  int bits() const { return bits_; }

  /// Past the last packed row, or the last element of a plain matrix.
  dim size() const { return size_; }

  dim offset_of(dim k, dim n) const;

  /// Lines follow each other without holes. The one at `size()` is a gap without an end.
  map_line line_at(dim offset) const;
  map_cell cell_at(const map_line& line, dim offset) const;

 private:
  struct k_block {
    dim begin;
    dim end;
    dim first_k;
    dim rows;  ///< Those that are written.
    dim panel_stride;
  };

  bool is_plain() const { return writes_plain(desc_); }
  bool by_k() const { return desc_.src.order == source_order::k_by_n; }
  k_block block_at(dim offset) const;
  map_line plain_line_at(dim offset) const;
  map_line line_in_panel(const k_block& block, dim offset) const;
  dim record_elements() const;
  map_line record_line(dim panel, dim offset) const;
  map_line line_side_by_side(const k_block& block, dim offset) const;
  map_line packed_row(dim begin, dim end, dim first_k, dim panel) const;

  transform_desc desc_;
  packed_layout layout_;
  int bits_;
  dim size_;
  dim plain_ld_;
  dim panels_;
  dim padded_k_;
  dim padded_n_;
  dim first_panel_;
  group_scales scales_;  ///< With no automatic `k`.
};

}  // namespace tilepack::cli

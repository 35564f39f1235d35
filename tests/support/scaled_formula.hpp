// Where a layout with scales keeps things, by the manual's formula and not by the library's.
#pragma once

#include <tilepack/descriptor.hpp>

namespace tilepack::test {

class scaled_formula {
 public:
  // `desc` has `dst.scales` and a `dst.panel_width`, and is not empty.
  explicit scaled_formula(const transform_desc& desc)
      : scales_(desc.dst.scales.value_or(group_scales{})),
        bits_(element_bits(desc.dst.type)),
        width_(desc.dst.panel_width),
        ld_(desc.dst.ld == automatic ? width_ : desc.dst.ld),
        group_rows_(scales_.k == automatic ? desc.k : scales_.k),
        padded_k_(
            multiple_of(desc.dst.k_align == automatic ? 32 / bits_ : desc.dst.k_align, desc.k)),
        stride_bytes_(
            desc.dst.panel_stride != automatic
                ? desc.dst.panel_stride * bits_ / 8
                : multiple_of(64, padded_k_ * ld_ * bits_ / 8 +
                                      ((desc.k - 1) / group_rows_ + 1) * record_bytes())) {}

  dim padded_k() const { return padded_k_; }
  dim group_rows() const { return group_rows_; }
  dim scale_bytes() const { return element_bits(scales_.type) / 8; }
  bool has_zero_points() const { return scales_.zero_points; }

  // In elements.
  dim element(dim k, dim n) const {
    const dim g = 32 / bits_;
    return n / width_ * stride_bytes_ * 8 / bits_ + k / g * ld_ * g + n % width_ * g + k % g;
  }
  dim element_byte(dim k, dim n) const { return element(k, n) * bits_ / 8; }
  dim scale_byte(dim k, dim n) const { return record(k, n) + n % width_ * scale_bytes(); }
  dim zero_point_byte(dim k, dim n) const {
    return record(k, n) + ld_ * scale_bytes() + n % width_;
  }

 private:
  static dim multiple_of(dim step, dim least) { return (least + step - 1) / step * step; }
  dim record_bytes() const { return ld_ * (scale_bytes() + (scales_.zero_points ? 1 : 0)); }
  dim record(dim k, dim n) const {
    return (n / width_ + 1) * stride_bytes_ - (k / group_rows_ + 1) * record_bytes();
  }

  group_scales scales_;
  dim bits_;
  dim width_;
  dim ld_;
  dim group_rows_;
  dim padded_k_;
  dim stride_bytes_;
};

}  // namespace tilepack::test

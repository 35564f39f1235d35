// The blocks of the commonest call, in a few nanoseconds: the whole of a small matrix whose strides
// are plainly valid. Any other call is turned down, and then measured and cut by the full rules.
#pragma once

#include <cstdint>
#include <optional>

#include <tilepack/transform.hpp>

#include "src/pack/plan/routing.hpp"

namespace tilepack::packing {

class quick_cut {
 public:
  // Nothing if the descriptor's blocks are more than whole panels, a last panel and its zeros.
  static std::optional<quick_cut> of(const valid_desc& valid, const general_kernel& kernel,
                                     const routing& routes);

  // Returns N, with the queue filled, or else 0. `Operands` is false for a kernel without any.
  template <bool Operands>
  [[gnu::always_inline]] dim cut(const transform_args& args, queued_block* next) const {
    const run_time_shape& shape = args.shape;
    const matrix_window& window = args.window;
    // Each check sets bits here if it fails, so that many checks share one branch.
    dim doubts = window.k_begin | window.n_begin | ~window.k_end | ~window.n_end;
    if ((Operands && args.plain_is_window) || args.stores >= store_hint::streaming) return 0;
    const dim k = k_.take(shape.k, doubts);
    const dim n = n_.take(shape.n, doubts);
    // Within these bounds nothing below overflows.
    doubts |= ((k - 1) | (n - 1)) >> extent_bits;
    if (doubts != 0 || k * n >= most_elements_) return 0;

    const dim width = width_ != 0 ? width_ : n;
    const dim rows = (k + group_ - 1) & -group_;
    const dim src_ld = src_ld_.at_least(rows_are_k_ ? n : k, shape.src_ld, doubts);
    const dim ld = ld_.at_least(width, shape.dst_ld, doubts);
    if ((doubts | (rows & k_align_mask_)) != 0) return 0;
    const dim panel_stride = panel_stride_.at_least(rows * ld, shape.panel_stride, doubts);
    if (doubts != 0) return 0;

    const dim src_line = src_ld * src_bytes_;
    const dim src_panel = width * (rows_are_k_ ? src_bytes_ : src_line & column_lines_mask_);
    const dim dst_panel = panel_stride * dst_bytes_;
    const dim panels = whole_panels(n);
    const dim tail = n - panels * width;
    const auto add = [&](dim first, dim count, dim columns, dim dst_ld) {
      next->taken =
          columns == usual_columns_ && dst_ld == columns ? route::usual_width : route::direct;
      block& part = next++->extent;
      part.panels = count;
      part.rows = k;
      part.columns = columns;
      set(part.walks[role::source], first * src_panel, src_line, src_panel);
      set(part.walks[role::destination], first * dst_panel, dst_ld * group_bytes_, dst_panel);
      for (std::size_t buffer = role::sums; Operands && buffer < role::count; ++buffer) {
        const dim panel = width * operands_[buffer].column;
        set(part.walks[buffer], first * panel, operands_[buffer].line, panel);
      }
    };
    if (panels != 0) add(0, panels, width, ld);
    if (tail != 0) {
      add(panels, 1, tail, tail_ == column_tail::narrowed ? tail : ld);
      if (tail_ == column_tail::zero_filled) {
        add(panels, 1, width - tail, ld);
        next[-1].taken = route::zeros;
        next[-1].extent.rows = rows;
        next[-1].extent.walks[role::destination].offset += tail * group_bytes_;
      }
    }
    next->taken = route::end_of_queue;
    return n;
  }

 private:
  static constexpr int extent_bits = 16;
  static constexpr int stride_bits = 24;

  // A field of the shape, which is the descriptor's or the call's.
  struct field {
    dim open;   // all ones if it is at_run_time
    dim fixed;  // 0 if it is

    explicit field(dim described)
        : open(described == at_run_time ? -1 : 0), fixed(described & ~open) {}

    // Doubts a call that gives anything but `automatic` for a fixed field.
    dim take(dim given, dim& doubts) const {
      doubts |= ~(given | open);
      return (given & open) | fixed;
    }
    // For a stride. Also doubts one that is below `dense`, or far above it.
    dim at_least(dim dense, dim given, dim& doubts) const {
      const dim chosen = take(given, doubts);
      const dim stride = chosen == automatic ? dense : chosen;
      doubts |= static_cast<dim>(static_cast<std::uint64_t>(stride) -
                                 static_cast<std::uint64_t>(dense)) >>
                stride_bits;
      return stride;
    }
  };

  // In bytes.
  struct operand_strides {
    dim line = 0;
    dim column = 0;
  };

  quick_cut(const valid_desc& valid, const general_kernel& kernel, const routing& routes);

  dim whole_panels(dim n) const {
    if (width_shift_ >= 0) return n >> width_shift_;
    return width_ == 0 ? 1 : n / width_;
  }

  static void set(buffer_walk& walk, dim offset, dim line, dim panel) {
    walk.offset = offset;
    walk.line = line;
    walk.panel = panel;
  }

  field k_, n_, src_ld_, ld_, panel_stride_;
  dim most_elements_;
  dim width_;  // 0 if it is N
  dim group_;
  dim k_align_mask_;
  dim src_bytes_, dst_bytes_, group_bytes_;
  dim column_lines_mask_;  // 0 if the columns are gathered
  dim usual_columns_;
  int width_shift_;  // -1 unless the width is a power of two
  column_tail tail_;
  bool rows_are_k_;
  for_each_role<operand_strides> operands_{};
};

}  // namespace tilepack::packing

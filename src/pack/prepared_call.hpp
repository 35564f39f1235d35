// What a constructor settles for a layout that is nothing but panels of groups. A call then only
// multiplies its own extents and strides in, where measuring and cutting would take 50 ns.
#pragma once

#include <bit>
#include <cstdint>

#include "src/pack/append.hpp"
#include "src/pack/measure.hpp"
#include "src/pack/plan/window_cutter.hpp"

namespace tilepack::packing {

class prepared_call {
 public:
  static bool serves(const valid_desc& valid, const routing& routes) {
    const packed_layout& dst = valid.desc.dst;
    return valid.desc.kind == transform_kind::pack && !routes.has_operands &&
           !valid.has_nibbles() && dst.k_block == automatic && dst.column_interleave == 1 &&
           !dst.scales && valid.k_align < extents_below &&
           std::has_single_bit(static_cast<std::uint64_t>(valid.k_align));
  }

  prepared_call(const valid_desc& valid, const kernel_key& key, const routing& routes)
      : valid_(valid),
        routes_(routes),
        src_bytes_(valid.plain_bits / 8),
        dst_bytes_(valid.packed_bits / 8),
        group_bytes_(valid.k_group * dst_bytes_),
        in_group_mask_(valid.k_group - 1),
        unfinished_mask_(key.completes_groups ? 0 : in_group_mask_),
        k_align_mask_(valid.k_align - 1) {}

  // Fills the queue for a small window. Returns false for one that the cutter has to cut along K or
  // pad, or whose strides the rules have to look at.
  [[gnu::always_inline]] bool queue(const transform_args& args, const matrix_window& asked,
                                    queued_block* __restrict next) const {
    const transform_desc& desc = valid_.desc;
    const run_time_shape shape = agreed_shape(desc, args.shape);
    if (static_cast<std::uint64_t>(shape.k | shape.n) >= extents_below) return false;
    const region window = locate(shape.k, shape.n, asked);
    if (window.empty() || elements_in(window) >= routes_.blocked_from) return false;

    const dim rows = window.k_end - window.k_begin;
    const dim in_group = window.k_begin & in_group_mask_;
    const dim padded_k = (shape.k + k_align_mask_) & ~k_align_mask_;
    bool within_group = false;
    if (!is_one_span(window, shape.k, padded_k, within_group)) return false;

    const bool by_k = desc.src.order == source_order::k_by_n;
    const region held = args.plain_is_window ? window : region{0, shape.k, 0, shape.n};
    if (args.plain_is_window && may_move_elements(desc, shape, window)) return false;
    const dim width = desc.dst.panel_width > 0 ? desc.dst.panel_width : shape.n;
    dim src_ld = shape.src_ld;
    dim ld = shape.dst_ld;
    dim panel_stride = shape.panel_stride;
    if (!settle(src_ld, by_k ? held.n_end - held.n_begin : held.k_end - held.k_begin) ||
        !settle(ld, width) || !settle(panel_stride, padded_k * ld)) {
      return false;
    }

    const dim src_line = src_ld * src_bytes_;
    const dim src_column = by_k ? src_bytes_ : src_line;
    const dim src_origin = (window.k_begin - held.k_begin) * (by_k ? src_line : src_bytes_) -
                           held.n_begin * src_column;
    const dim dst_panel = panel_stride * dst_bytes_;
    for (dim n = window.n_begin; n < window.n_end; ++next) {
      const column_span span = columns_from(n, window.n_end, width);
      const dim left = shape.n - span.panel * width;
      const column_tail tail = left < width ? desc.dst.tail : column_tail::untouched;
      if (tail == column_tail::zero_filled && window.n_end == shape.n) return false;
      const dim panel_ld = tail == column_tail::narrowed ? left : ld;
      block& part = next->extent;
      part.panels = span.panels;
      part.rows = rows;
      part.columns = span.columns;
      set(part.walks[role::source], src_origin + n * src_column, src_line, width * src_column);
      set(part.walks[role::destination],
          span.panel * dst_panel +
              ((window.k_begin - in_group) * panel_ld + in_group) * dst_bytes_ +
              span.first * group_bytes_,
          panel_ld * group_bytes_, dst_panel);
      next->taken = within_group ? route::within_group : route_small_block(routes_, part);
      n += span.panels * span.columns;
    }
    next->taken = route::end_of_queue;
    return true;
  }

 private:
  // No such extent times such a stride reaches a limit, even as bytes.
  static constexpr dim extents_below = 1 << 20;
  static constexpr dim strides_below = 1 << 25;

  // Whether the window's rows are one block with no padding after it, and if so of which kind.
  [[gnu::always_inline]] bool is_one_span(const region& window, dim k, dim padded_k,
                                          bool& within_group) const {
    const dim in_group = window.k_begin & in_group_mask_;
    const bool ends_k = window.k_end == k;
    const dim end_in_group =
        window.k_end & (ends_k && in_group == 0 ? unfinished_mask_ : in_group_mask_);
    within_group = (in_group | end_in_group) != 0;
    if (within_group && in_group + window.k_end - window.k_begin > valid_.k_group) return false;
    return !ends_k || padded_k - k <= (within_group ? 0 : in_group_mask_);
  }

  // No rule refuses a small stride that is at least the automatic one.
  static bool settle(dim& stride, dim dense) {
    if (stride == automatic) stride = dense;
    return stride >= dense && stride < strides_below;
  }

  static void set(buffer_walk& walk, dim offset, dim line, dim panel) {
    walk.offset = offset;
    walk.line = line;
    walk.panel = panel;
  }

  const valid_desc& valid_;
  const routing& routes_;
  dim src_bytes_, dst_bytes_, group_bytes_;
  dim in_group_mask_;
  dim unfinished_mask_;  // the same, unless tiles pad the group in which K ends
  dim k_align_mask_;
};

}  // namespace tilepack::packing

// What a constructor settles for a layout that is nothing but panels of groups. A call then only
// multiplies its own extents and strides in, where measuring and cutting would take 50 ns.
#pragma once

#include <bit>
#include <cstdint>

#include "src/pack/append.hpp"
#include "src/pack/measure.hpp"
#include "src/pack/plan/routing.hpp"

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
    const bool ends_k = window.k_end == shape.k;
    const dim end_in_group =
        window.k_end & (ends_k && in_group == 0 ? unfinished_mask_ : in_group_mask_);
    const bool within_group = (in_group | end_in_group) != 0;
    const dim padded_k = (shape.k + k_align_mask_) & ~k_align_mask_;
    if ((within_group && in_group + rows > valid_.k_group) ||
        (ends_k && padded_k - shape.k > (within_group ? 0 : in_group_mask_))) {
      return false;
    }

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
    const auto add = [&](dim panel, dim panels, dim first, dim columns, dim panel_ld)
        __attribute__((always_inline)) {
      block& part = next->extent;
      part.panels = panels;
      part.rows = rows;
      part.columns = columns;
      set(part.walks[role::source], src_origin + (panel * width + first) * src_column, src_line,
          width * src_column);
      set(part.walks[role::destination],
          panel * dst_panel + ((window.k_begin - in_group) * panel_ld + in_group) * dst_bytes_ +
              first * group_bytes_,
          panel_ld * group_bytes_, dst_panel);
      next++->taken = within_group ? route::within_group : route_small_block(routes_, part);
    };
    const auto add_part = [&](dim panel, dim first, dim end) __attribute__((always_inline)) {
      const dim left = shape.n - panel * width;
      const column_tail tail = tail_of_panel(left, width);
      add(panel, 1, first, end - first, tail == column_tail::narrowed ? left : ld);
      return tail != column_tail::zero_filled || end != left;
    };
    const auto add_panels = [&](dim panel, dim panels) __attribute__((always_inline)) {
      add(panel, panels, 0, width, ld);
    };
    if (!cut_columns(window, width, add_part, add_panels)) return false;
    next->taken = route::end_of_queue;
    return true;
  }

 private:
  // No such extent times such a stride reaches a limit, even as bytes.
  static constexpr dim extents_below = 1 << 20;
  static constexpr dim strides_below = 1 << 25;

  // Into part of a panel, whole panels, and part of another. False if a part is declined.
  [[gnu::always_inline]] static bool cut_columns(const region& window, dim width,
                                                 const auto& add_part, const auto& add_panels) {
    dim panel = window.n_begin == 0 ? 0 : divide(window.n_begin, width);
    if (const dim first = window.n_begin - panel * width; first != 0) {
      if (!add_part(panel, first, std::min(window.n_end - panel * width, width))) return false;
      ++panel;
    }
    const dim end_panel = divide(window.n_end, width);
    if (end_panel > panel) add_panels(panel, end_panel - panel);
    const dim last_columns = window.n_end - end_panel * width;
    return last_columns == 0 || end_panel < panel || add_part(end_panel, 0, last_columns);
  }

  column_tail tail_of_panel(dim columns_left, dim width) const {
    return columns_left < width ? valid_.desc.dst.tail : column_tail::untouched;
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

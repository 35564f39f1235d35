#include "src/pack/append.hpp"

#include "src/core/refuse.hpp"

namespace tilepack::packing {
namespace {

bool is_dense(dim described, dim given) {
  return (described == at_run_time ? given : described) == automatic;
}

// Each of these gives what follows the extent and the remedy, or null if nothing does.

const char* moved_by_k(const packed_layout& dst, const run_time_shape& shape, const geometry& m) {
  const bool has_sums = m.sums_at == sums_place::after_each_panel;
  if (m.k_block != 0) {
    return m.last_block == block_tail::shortened && m.panels() > 1
               ? "the panels of a shortened block move with it; use a dst.last_block of full_stride"
               : nullptr;
  }
  if (has_sums && m.tail == column_tail::narrowed && m.tail_columns != 0) {
    return "the sums after a narrowed panel move with it; use another dst.tail";
  }
  return is_dense(dst.panel_stride, shape.panel_stride) &&
                 (has_sums || dst.scales || m.panels() > 1)
             ? "an automatic dst.panel_stride moves with it; resolve() the layout for the largest k"
             : nullptr;
}

const char* moved_by_n(const packed_layout& dst, const run_time_shape& shape, const geometry& m) {
  const bool has_sums = m.sums_at == sums_place::after_each_panel;
  const bool has_packed_rows = m.panel_rows() > m.k_group;
  const bool has_dense_blocks = m.k_blocks() > 1 && dst.k_block_stride == automatic;
  if (m.sums_at == sums_place::before_data) {
    return "the data behind before_data sums moves with it; use another dst.sums_at";
  }
  if (dst.panel_width == automatic) {
    const bool spaces_blocks = has_dense_blocks && is_dense(dst.panel_stride, shape.panel_stride);
    return has_sums || (is_dense(dst.ld, shape.dst_ld) &&
                        (has_packed_rows || spaces_blocks || dst.scales))
               ? "an automatic dst.panel_width moves with it; resolve() the layout for the largest "
                 "n"
               : nullptr;
  }
  if (m.tail == column_tail::narrowed && (has_packed_rows || has_sums)) {
    return "the rows of a narrowed panel move with it; use another dst.tail";
  }
  return has_dense_blocks ? "an automatic dst.k_block_stride moves with it; resolve() the layout "
                            "for the largest n"
                          : nullptr;
}

void check_axis(const char* axis, dim begin, const char* moved) {
  if (moved == nullptr) return;
  refuse(status::invalid_argument, "plain_is_window is true and window.", axis, "_begin is ", begin,
         ", but ", axis, " is at_run_time and ", moved);
}

}  // namespace

void check_append(const valid_desc& valid, const run_time_shape& shape, const geometry& matrix) {
  const transform_desc& desc = valid.desc;
  const region& window = matrix.plain;
  if (valid.unpacks() || window.empty()) return;
  if (desc.k == at_run_time && window.k_begin > 0) {
    check_axis("k", window.k_begin, moved_by_k(desc.dst, shape, matrix));
  }
  if (desc.n == at_run_time && window.n_begin > 0) {
    check_axis("n", window.n_begin, moved_by_n(desc.dst, shape, matrix));
  }
}

}  // namespace tilepack::packing

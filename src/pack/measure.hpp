// Turns a descriptor and a call's shape into a geometry.
#pragma once

#include <tilepack/descriptor.hpp>

#include "src/core/geometry.hpp"
#include "src/core/layout_rules.hpp"
#include "src/pack/validate.hpp"

namespace tilepack::packing {

[[gnu::always_inline]] inline region locate(dim k, dim n, const matrix_window& window) {
  return {window.k_begin, rules::checked_end(window.k_begin, window.k_end, k, "window", "k"),
          window.n_begin, rules::checked_end(window.n_begin, window.n_end, n, "window", "n")};
}

// The matrix that `valid` and `shape` name together. Fixed fields win over `shape`. The plain
// buffer holds `plain_window`, or else all of it.
geometry measure(const valid_desc& valid, const run_time_shape& shape,
                 const matrix_window* plain_window = nullptr);

// A caller's shape with the descriptor's fixed fields. To name another value for one is a mistake.
[[gnu::always_inline]] inline run_time_shape agreed_shape(const transform_desc& desc,
                                                          const run_time_shape& shape) {
  return {
      rules::agreed(desc.k, shape.k, "k", "k"), rules::agreed(desc.n, shape.n, "n", "n"),
      rules::agreed(desc.src.ld, shape.src_ld, "src_ld", "src.ld"),
      rules::agreed(desc.dst.ld, shape.dst_ld, "dst_ld", "dst.ld"),
      rules::agreed(desc.dst.panel_stride, shape.panel_stride, "panel_stride", "dst.panel_stride")};
}

}  // namespace tilepack::packing

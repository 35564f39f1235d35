// How a large window is shared among the caller's threads: by columns, in whole panels.
#pragma once

#include <numeric>

#include "src/core/tasks.hpp"
#include "src/pack/call.hpp"

namespace tilepack::packing {

class column_shares {
 public:
  column_shares(const valid_desc& valid, const call& asked, const thread_pool& threads)
      : window_(asked.window),
        unit_(asked.matrix.panels() > 1 ? std::lcm(asked.matrix.panel_width, least_columns)
                                        : least_columns),
        first_(window_.n_begin - window_.n_begin % unit_) {
    // Scattered rows may repeat, and are then written in order.
    if (valid.desc.kind == transform_kind::unpack && valid.gathers()) return;
    const dim elements = (window_.k_end - window_.k_begin) * (window_.n_end - window_.n_begin);
    size_ = std::min(tasks_for(threads, elements, least_elements),
                     steps_over(window_.n_end - first_, unit_));
  }

  dim size() const { return size_; }

  region at(dim index) const {
    const auto edge = [&](dim i) { return share_begin(first_, window_.n_end, unit_, size_, i); };
    return {window_.k_begin, window_.k_end, std::max(edge(index), window_.n_begin),
            edge(index + 1)};
  }

 private:
  // A few microseconds.
  static constexpr dim least_elements = 1 << 16;
  // Even, so that no two shares write one byte.
  static constexpr dim least_columns = 32;

  region window_;
  dim unit_;
  dim first_;
  dim size_ = 1;
};

}  // namespace tilepack::packing

// How one pass over a block of C is shared among threads.
#pragma once

#include <limits>

#include <tilepack/gemm_descriptor.hpp>

#include "src/core/tasks.hpp"

namespace tilepack::multiplying {

class task_grid {
 public:
  // Tasks take whole tiles of `mr` rows, or all rows if that is 0.
  task_grid(const gemm_range& block, dim depth, dim mr, const thread_pool& threads)
      : block_(block), mr_(mr) {
    const dim rows = block.m_end - block.m_begin;
    const dim columns = block.n_end - block.n_begin;
    const dim tasks = tasks_for(
        threads, (rows + rows_of_reading) * std::min(columns, dim{1} << 24) * depth, least_work);
    dim least = std::numeric_limits<dim>::max();
    for (dim down = 1; tasks > 1 && down <= std::min(tasks, mr == 0 ? 1 : steps_over(rows, mr));
         ++down) {
      const dim across = std::min(tasks / down, steps_over(columns, column_unit));
      const dim longest = (steps_over(rows, down) + rows_of_reading) *
                          steps_over(steps_over(columns, column_unit), across);
      if (longest >= least) continue;
      least = longest;
      down_ = down;
      across_ = across;
    }
  }

  dim size() const { return down_ * across_; }

  gemm_range at(dim index) const {
    if (size() == 1) return block_;
    const auto row = [&](dim i) {
      return share_begin(block_.m_begin, block_.m_end, mr_, down_, index % down_ + i);
    };
    const auto column = [&](dim i) {
      return share_begin(block_.n_begin, block_.n_end, column_unit, across_, index / down_ + i);
    };
    return {row(0), row(1), column(0), column(1)};
  }

 private:
  // Reading B takes about as long as multiplying it by this many rows.
  static constexpr dim rows_of_reading = 8;
  // In products: a few microseconds.
  static constexpr dim least_work = 1 << 19;
  // No two tasks write one cache line of an aligned C of 16 bits or more.
  static constexpr dim column_unit = 32;

  gemm_range block_;
  dim mr_;
  dim down_ = 1;
  dim across_ = 1;
};

}  // namespace tilepack::multiplying

// How C is shared among threads.
#pragma once

#include <limits>

#include <tilepack/gemm_descriptor.hpp>

#include "src/core/tasks.hpp"
#include "src/gemm/plan.hpp"

namespace tilepack::multiplying {

// Reading B takes about as long as multiplying it by this many rows, and A by as many columns.
inline constexpr dim rows_of_reading = 8;

// Of a task, in products: a few microseconds.
inline constexpr dim least_work = 1 << 19;

inline dim work_of(dim rows, dim columns, dim depth) {
  constexpr dim plenty = 1 << 20;
  return std::min(rows + rows_of_reading, plenty) * std::min(columns, plenty) *
         std::min(depth, plenty);
}

class task_grid {
 public:
  // Tasks take whole tiles of `mr` rows, or all rows if that is 0.
  task_grid(const gemm_range& block, dim depth, dim mr, const thread_pool& threads)
      : block_(block), mr_(mr) {
    const dim rows = block.m_end - block.m_begin;
    const dim columns = block.n_end - block.n_begin;
    const dim tasks = tasks_for(threads, work_of(rows, columns, depth), least_work);
    dim least = std::numeric_limits<dim>::max();
    for (dim down = 1; tasks > 1 && down <= std::min(tasks, mr == 0 ? 1 : steps_over(rows, mr));
         ++down) {
      const dim across = std::min(tasks / down, steps_over(columns, column_unit));
      const dim longest =
          (steps_over(rows, down) + rows_of_reading) *
          (steps_over(steps_over(columns, column_unit), across) * column_unit + rows_of_reading);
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
  // No two tasks write one cache line of an aligned C of 16 bits or more.
  static constexpr dim column_unit = 32;

  gemm_range block_;
  dim mr_;
  dim down_ = 1;
  dim across_ = 1;
};

// The blocks of a tall, thin product are soon done. Then this many tasks each take their own rows
// through their own share of the scratch. Else 1.
inline dim tasks_down(const route& way, const scratch_layout& scratch, const gemm_range& all, dim k,
                      const thread_pool& threads) {
  constexpr dim least_rows = 12;
  const dim rows = all.m_end - all.m_begin;
  const dim columns = all.n_end - all.n_begin;
  const dim depth = std::min(k, way.kc);
  if (rows <= way.mc) return 1;
  dim tasks = std::min(tasks_for(threads, work_of(rows, columns, k), least_work),
                       way.mc / round_up(least_rows, way.kernel.mr));
  if (way.packs_b) tasks = std::min(tasks, packed_slots(scratch, way));
  const task_grid block({0, way.mc, 0, columns}, depth, way.kernel.mr, threads);
  const bool is_brief = work_of(way.mc, columns, depth) < 16 * least_work * tasks;
  return is_brief && tasks >= block.size() ? tasks : 1;
}

}  // namespace tilepack::multiplying

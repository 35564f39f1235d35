// Sharing a call's work among the caller's threads.
#pragma once

#include <algorithm>

#include <tilepack/threads.hpp>

#include "src/core/numbers.hpp"
#include "src/core/refuse.hpp"
#include "src/core/steps.hpp"

namespace tilepack {

inline void check_pool(const thread_pool& threads) {
  if (threads.parallel_for != nullptr ? threads.workers >= 1 : threads.workers == 0) return;
  refuse(status::invalid_argument, "threads.workers is ", threads.workers,
         threads.parallel_for != nullptr
             ? ", but with threads.parallel_for it must be 1 or more"
             : ", but threads.parallel_for is null; set both or neither");
}

// As many as there are workers, as long as each has enough to repay waking one.
inline dim tasks_for(const thread_pool& threads, dim work, dim least_work) {
  constexpr dim most_tasks = 1024;
  if (threads.workers <= 1) return 1;
  return std::clamp<dim>(work / least_work, 1, std::min(threads.workers, most_tasks));
}

// Where share number `index` of [begin, end) starts. Shares are whole units from `begin` on, and
// differ by one at most.
inline dim share_begin(dim begin, dim end, dim unit, dim shares, dim index) {
  if (index == 0 || index == shares) return index == 0 ? begin : end;
  return std::min(end, begin + steps_over(steps_over(end - begin, unit) * index, shares) * unit);
}

// Calls `task(i)` for each i below `tasks`. The calling thread must have `ieee_arithmetic`.
template <class Task>
void run_tasks(const thread_pool& threads, dim tasks, Task task) {
  if (tasks == 1) return task(0);
  const auto on_worker = [](void* context, dim index) noexcept {
    const reference::ieee_arithmetic modes;
    (*static_cast<Task*>(context))(index);
  };
  threads.parallel_for(threads.pool, tasks, on_worker, &task);
}

}  // namespace tilepack

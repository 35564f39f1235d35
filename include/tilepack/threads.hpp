// How a call borrows the caller's threads. The library starts none.
#pragma once

#include <tilepack/descriptor.hpp>

namespace tilepack {
inline namespace v1 {

/// A call cuts its work by its shape, into at most `workers` tasks at a time, and runs a small one
/// on the calling thread alone. It may use `parallel_for` several times.
struct thread_pool {
  using task_function = void (*)(void* context, dim index);

  /// Calls `task(context, i)` once for each i below `tasks`, on any threads and in any order, and
  /// returns when all have. No task waits for another, or throws.
  void (*parallel_for)(void* pool, dim tasks, task_function task, void* context) = nullptr;
  void* pool = nullptr;  ///< Only passed on.
  dim workers = 0;       ///< With `parallel_for`: 1 or more.
};

}  // namespace v1
}  // namespace tilepack

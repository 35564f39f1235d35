// A pool for `thread_pool::parallel_for`, whose `pool` counts the tasks.
#pragma once

#include <gtest/gtest.h>
#include <xmmintrin.h>

#include <thread>
#include <vector>

#include <tilepack/threads.hpp>

namespace tilepack::test {

// Each task gets a new thread, which rounds upward and flushes denormals.
inline void on_new_threads(void* pool, dim tasks, thread_pool::task_function task, void* context) {
  *static_cast<dim*>(pool) += tasks;
  std::vector<std::thread> threads;
  threads.reserve(static_cast<std::size_t>(tasks));
  for (dim i = 0; i < tasks; ++i) {
    threads.emplace_back([=] {
      constexpr unsigned odd_modes = 0xDFC0;
      _mm_setcsr(odd_modes);
      task(context, i);
      EXPECT_EQ(_mm_getcsr(), odd_modes);
    });
  }
  for (std::thread& each : threads) each.join();
}

}  // namespace tilepack::test

// A forked child that does one thing and says what went wrong.
#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <chrono>
#include <functional>
#include <string>

namespace tilepack::test {

class child_process {
 public:
  // `work` runs in the child, and returns a fault or nothing.
  explicit child_process(const std::function<std::string()>& work,
                         std::chrono::seconds patience = std::chrono::seconds(60),
                         pid_t (*start)() = fork);
  child_process(const child_process&) = delete;
  child_process& operator=(const child_process&) = delete;
  ~child_process();

  // Does not wait. A child that outlasts the patience is killed.
  bool has_ended();

  // Waits. Returns what `work` returned or threw, or that the child crashed or hung.
  std::string fault();

 private:
  static constexpr std::size_t report_bytes = 4096;

  void kill_and_reap();

  std::chrono::steady_clock::time_point deadline_;
  char* report_;  // shared memory, because some children close every descriptor
  pid_t id_ = 0;  // 0 once it has ended
  std::string fault_;
};

}  // namespace tilepack::test

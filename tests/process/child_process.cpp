#include "tests/process/child_process.hpp"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <system_error>
#include <thread>

namespace tilepack::test {
namespace {

std::string fault_of(const std::function<std::string()>& work) noexcept {
  try {
    return work();
  } catch (const std::exception& thrown) {
    return std::string("the child threw: ") + thrown.what();
  }
}

}  // namespace

child_process::child_process(const std::function<std::string()>& work,
                             std::chrono::seconds patience, pid_t (*start)())
    : deadline_(std::chrono::steady_clock::now() + patience),
      report_(static_cast<char*>(
          mmap(nullptr, report_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0))) {
  if (report_ == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  id_ = start();
  if (id_ > 0) return;
  if (id_ < 0) {
    const int reason = errno;
    munmap(report_, report_bytes);
    throw std::system_error(reason, std::generic_category(), "fork");
  }
  fault_of(work).copy(report_, report_bytes - 1);
  _exit(0);
}

child_process::~child_process() {
  if (id_ != 0) kill_and_reap();
  munmap(report_, report_bytes);
}

void child_process::kill_and_reap() {
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
  id_ = 0;
}

bool child_process::has_ended() {
  if (id_ == 0) return true;
  int status = 0;
  if (waitpid(id_, &status, WNOHANG) != id_) {
    if (std::chrono::steady_clock::now() < deadline_) return false;
    kill_and_reap();
    fault_ = "the child hung";
    return true;
  }
  id_ = 0;
  fault_ = report_;
  if (WIFSIGNALED(status)) {
    fault_ += "the child died of signal " + std::to_string(WTERMSIG(status));
  } else if (WEXITSTATUS(status) != 0) {
    fault_ += "the child exited with " + std::to_string(WEXITSTATUS(status));
  }
  return true;
}

std::string child_process::fault() {
  while (!has_ended()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return fault_;
}

}  // namespace tilepack::test

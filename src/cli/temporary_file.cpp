#include "src/cli/temporary_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "src/cli/message.hpp"

namespace tilepack::cli {
namespace {

constexpr std::array ending_signals{SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                    SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU};

// Globals, because a signal handler can reach nothing else.
std::atomic<const char*> path_to_remove{nullptr};
std::atomic<bool> on_terminal{false};

sigset_t ending_signal_set() {
  sigset_t set;
  sigemptyset(&set);
  for (const int number : ending_signals) sigaddset(&set, number);
  return set;
}

void mask_ending_signals(int how) {
  const sigset_t set = ending_signal_set();
  ::pthread_sigmask(how, &set, nullptr);
}

void remove_file() {
  if (const char* path = path_to_remove.load()) ::unlink(path);
  path_to_remove = nullptr;
}

void remove_and_end(int number) {
  remove_file();
  std::string_view line = "\ntilepack: interrupted by a signal; no output was written\n";
  if (!on_terminal) line.remove_prefix(1);  // There is no progress line to leave.
  [[maybe_unused]] const ssize_t written = ::write(STDERR_FILENO, line.data(), line.size());
  // Dying of the signal itself is what stops a shell's loop.
  static_cast<void>(std::raise(number));
}

void handle_signals() {
  on_terminal = ::isatty(STDERR_FILENO) != 0;
  struct sigaction action {};
  action.sa_handler = remove_and_end;
  action.sa_mask = ending_signal_set();
  action.sa_flags = static_cast<int>(SA_RESETHAND);
  for (const int number : ending_signals) {
    struct sigaction inherited {};
    ::sigaction(number, nullptr, &inherited);
    // What nohup or a shell set to be ignored stays so.
    if (inherited.sa_handler != SIG_IGN) ::sigaction(number, &action, nullptr);
  }
  // A file-size limit then fails the write, as a full disk does.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
}

int create(std::string& path_template) {
  handle_signals();
  // A signal between creating the file and noting its name would leave it behind.
  mask_ending_signals(SIG_BLOCK);
  const int descriptor = ::mkstemp(path_template.data());
  if (descriptor >= 0) path_to_remove = path_template.c_str();
  mask_ending_signals(SIG_UNBLOCK);
  return descriptor;
}

}  // namespace

temporary_file::temporary_file(const std::filesystem::path& folder)
    : path_(folder / ".tilepack-XXXXXX"), file_(create(path_)) {
  if (file_.get() < 0) fail_with_errno("create a file in", folder.native());
}

temporary_file::~temporary_file() { remove_file(); }

bool temporary_file::rename_if_absent(const std::filesystem::path& target) {
  mask_ending_signals(SIG_BLOCK);
  if (::renameat2(AT_FDCWD, path_.c_str(), AT_FDCWD, target.c_str(), RENAME_NOREPLACE) == 0) {
    path_to_remove = nullptr;
    return true;
  }
  // NFS lacks that flag, but a link never replaces either. The destructor removes the old name.
  return ::link(path_.c_str(), target.c_str()) == 0;
}

void temporary_file::rename_to(const std::filesystem::path& target) {
  mask_ending_signals(SIG_BLOCK);
  if (std::rename(path_.c_str(), target.c_str()) != 0) fail_with_errno("write", target.native());
  path_to_remove = nullptr;
}

}  // namespace tilepack::cli

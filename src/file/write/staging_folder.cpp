#include "src/file/write/staging_folder.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <functional>
#include <set>
#include <string_view>

#include "src/file/message.hpp"

namespace tilepack::file {
namespace {

constexpr std::array ending_signals{SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                    SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU};

// Globals, because a signal handler can reach nothing else.
std::atomic<const std::vector<std::string>*> paths_to_remove{nullptr};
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

// One by one, so that nothing goes that the program does not know.
void remove_paths() {
  const std::vector<std::string>* paths = paths_to_remove;
  if (paths == nullptr) return;
  for (const std::string& path : *paths) {
    if (::unlink(path.c_str()) != 0) ::rmdir(path.c_str());
  }
  paths_to_remove = nullptr;
}

void remove_and_end(int number) {
  remove_paths();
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

}  // namespace

void hold_back_signals() { mask_ending_signals(SIG_BLOCK); }

staging_folder::staging_folder(const std::filesystem::path& parent,
                               const std::vector<std::string>& names) {
  handle_signals();
  // A signal between creating the folder and noting its name would leave it behind.
  hold_back_signals();
  std::string root = parent / ".tilepack-XXXXXX";
  if (::mkdtemp(root.data()) == nullptr) fail_with_errno("create a file in", parent.native());
  root_ = root;
  // In falling order, a folder comes after what it holds.
  std::set<std::string, std::greater<>> paths{root, fresh(), replaced()};
  for (const std::string& name : names) {
    for (std::filesystem::path part = name; !part.empty(); part = part.parent_path()) {
      paths.insert({fresh() / part, replaced() / part});
    }
  }
  paths_.assign(paths.begin(), paths.end());
  paths_to_remove = &paths_;
  mask_ending_signals(SIG_UNBLOCK);
}

staging_folder::~staging_folder() { remove_paths(); }

void staging_folder::keep() { paths_.clear(); }

}  // namespace tilepack::file

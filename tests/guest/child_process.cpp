#include "tests/guest/child_process.hpp"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <stdexcept>

namespace tilepack::test {
namespace {

std::vector<char*> null_terminated(strings& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
  return pointers;
}

strings environment_with(strings variables) {
  for (char** next = environ; *next != nullptr; ++next) {
    const std::string variable = *next;
    if (!variable.starts_with("TILEPACK_") && !variable.starts_with("LC_")) {
      variables.push_back(variable);
    }
  }
  return variables;
}

strings read_and_close(int file) {
  strings lines = lines_of_file("/proc/self/fd/" + std::to_string(file));
  close(file);
  return lines;
}

}  // namespace

finished_child run_child(strings command, const strings& variables) {
  finished_child child;
  child.environment = environment_with(variables);
  const int out = memfd_create("out", MFD_CLOEXEC);
  const int err = memfd_create("err", MFD_CLOEXEC);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, out, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, err, STDERR_FILENO);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  int status = -1;
  if (posix_spawn(&child.id, command[0].c_str(), &files, &attributes,
                  null_terminated(command).data(),
                  null_terminated(child.environment).data()) == 0) {
    waitpid(child.id, &status, 0);
  }
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  child.out = read_and_close(out);
  child.err = read_and_close(err);
  if (status == 0) return child;

  std::string report;
  for (const std::string& word : command) report.append(word).append(" ");
  report += status == -1 ? "did not start" : "ended with wait status " + std::to_string(status);
  for (const std::string& line : child.err) report.append("\n").append(line);
  throw std::runtime_error(report);
}

strings lines_of_file(const std::string& path) {
  std::ifstream file(path);
  strings lines;
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  return lines;
}

}  // namespace tilepack::test

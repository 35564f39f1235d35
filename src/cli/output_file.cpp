#include "src/cli/output_file.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "src/cli/message.hpp"

namespace tilepack::cli {
namespace {

namespace fs = std::filesystem;

// The path to rename to. Links are followed, so that they stay links.
fs::path checked_target(const std::string& path, const std::string& input_path) {
  if (path.empty()) fail("the output's name is empty");
  struct stat info {};
  if (::stat(path.c_str(), &info) != 0) {
    if (errno != ENOENT) fail_with_errno("write", path);
    if (fs::is_symlink(path)) fail(path, " is a link to a file that does not exist");
    return fs::absolute(path);
  }
  if (S_ISDIR(info.st_mode)) fail(path, " is a directory; name the output file");
  if (!S_ISREG(info.st_mode)) fail(path, " is a pipe or device; the output must be a regular file");
  if (!input_path.empty() && fs::equivalent(path, input_path)) {
    fail(path, " is the input file; name another output");
  }
  // A rename would not ask.
  if (::access(path.c_str(), W_OK) != 0) fail_with_errno("write", path);
  return fs::canonical(path);
}

// What writing in place would have left.
mode_t permissions_for(const fs::path& target) {
  struct stat info {};
  if (::stat(target.c_str(), &info) == 0) return info.st_mode & 0777U;
  const mode_t mask = ::umask(0);
  ::umask(mask);
  return 0666U & ~mask;
}

}  // namespace

output_file::output_file(const std::string& path, const std::string& input_path)
    : target_(checked_target(path, input_path)), temporary_(target_.parent_path()) {}

void output_file::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(temporary_.descriptor(), bytes.data(), bytes.size());
    if (count < 0) fail_with_errno("write", target_.native());
    bytes = bytes.subspan(static_cast<std::size_t>(count));
  }
}

void output_file::commit() {
  // Not checked: FAT and some network file systems have no permissions to set.
  ::fchmod(temporary_.descriptor(), permissions_for(target_));
  // Some file systems report a full disk only now.
  if (::fsync(temporary_.descriptor()) != 0) fail_with_errno("write", target_.native());
  temporary_.rename_to(target_);
}

}  // namespace tilepack::cli

#include "src/cli/output_file.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "src/cli/message.hpp"
#include "src/cli/packed_format.hpp"

namespace tilepack::cli {
namespace {

namespace fs = std::filesystem;

bool is_packed(const fs::path& file) try {
  return input_file(file).header().metadata.contains(version_key);
} catch (const failure&) {
  return false;
}

// A download cache names a file by the SHA-1 or SHA-256 of its contents, and shares it.
bool is_named_by_hash(const fs::path& file) {
  const std::string name = file.stem();
  return (name.size() == 40 || name.size() == 64) &&
         name.find_first_not_of("0123456789abcdef") == std::string::npos;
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

output_file::output_file(std::string path, replaceable may_replace, const input_file* input)
    : path_(std::move(path)),
      may_replace_(may_replace),
      input_(input),
      target_(checked_target()),
      temporary_(target_.parent_path()) {}

void output_file::check_replaceable(const fs::path& file) const {
  struct stat info {};
  if (::stat(file.c_str(), &info) != 0) {
    if (errno != ENOENT) fail_with_errno("write", path_);
    if (fs::is_symlink(file)) fail(path_, " is a link to a file that does not exist");
    return;
  }
  if (S_ISDIR(info.st_mode)) fail(path_, " is a directory; name the output file");
  if (!S_ISREG(info.st_mode)) {
    fail(path_, " is a pipe or device; the output must be a regular file");
  }
  if (input_ != nullptr && input_->is_same_file(info)) {
    fail(path_, " is the input file; name another output");
  }
  // A rename would not ask.
  if (::access(file.c_str(), W_OK) != 0) fail_with_errno("write", path_);

  if (info.st_size == 0 || may_replace_ == replaceable::any_file) return;
  const bool takes_packed = may_replace_ == replaceable::packed_file;
  if (takes_packed && is_packed(file)) return;
  fail(path_, " exists and is not ", takes_packed ? "a packed file" : "empty",
       "; name another output, or add --force to replace it");
}

// The path to rename to. Links are followed, so that they stay links, except into a cache.
fs::path output_file::checked_target() const {
  if (path_.empty()) fail("the output's name is empty");
  check_replaceable(path_);
  if (!fs::exists(path_)) return fs::absolute(path_);
  const fs::path file = fs::canonical(path_);
  return is_named_by_hash(file) ? fs::absolute(path_) : file;
}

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
  if (temporary_.rename_if_absent(target_)) return;
  // Writing may have taken minutes.
  check_replaceable(target_);
  temporary_.rename_to(target_);
}

}  // namespace tilepack::cli

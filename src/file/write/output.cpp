#include "src/file/write/output.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <utility>

#include "src/file/checksum.hpp"
#include "src/file/input_file.hpp"
#include "src/file/message.hpp"
#include "src/file/packed_header.hpp"

namespace tilepack::file {
namespace {

namespace fs = std::filesystem;

bool is_packed(const fs::path& file) try {
  return input_file(file).header.metadata.contains(version_key);
} catch (const failure&) {
  return false;
}

bool have_same_bytes(const fs::path& one, const fs::path& other) try {
  const open_file a(one);
  const open_file b(other);
  return a.size_bytes() == b.size_bytes() &&
         checksum_of("", {&a, 0, a.size_bytes()}) == checksum_of("", {&b, 0, b.size_bytes()});
} catch (const failure&) {
  return false;
}

// A download cache names a file by the SHA-1 or SHA-256 of its contents, and shares it.
bool is_named_by_hash(const fs::path& file) {
  const std::string name = file.stem();
  return (name.size() == 40 || name.size() == 64) &&
         name.find_first_not_of("0123456789abcdef") == std::string::npos;
}

bool is_among(const struct stat& file, const std::vector<struct stat>& others) {
  return std::any_of(others.begin(), others.end(), [&](const struct stat& other) {
    return other.st_dev == file.st_dev && other.st_ino == file.st_ino;
  });
}

// Returns false if nothing is there.
bool look_at(const fs::path& path, const std::string& shown, struct stat& info) {
  if (::stat(path.c_str(), &info) == 0) return true;
  if (errno != ENOENT) fail_with_errno("write", shown);
  if (fs::is_symlink(path)) fail(shown, " is a link to a file that does not exist");
  return false;
}

// As writing in place would. Not checked: FAT and some network file systems have none to set.
void keep_permissions(const fs::path& old, const fs::path& fresh) {
  struct stat info {};
  if (::stat(old.c_str(), &info) != 0) return;
  ::chmod(fresh.c_str(), info.st_mode & (S_ISDIR(info.st_mode) ? 07777U : 0777U));
}

}  // namespace

output::output(output_request request)
    : request_(std::move(request)),
      target_(checked_target()),
      staging_(target_.parent_path(), request_.names) {}

void output::check_file(const fs::path& file, const std::string& shown) const {
  struct stat info {};
  if (!look_at(file, shown, info)) return;
  if (S_ISDIR(info.st_mode)) fail(shown, " is a directory; name the output file");
  if (!S_ISREG(info.st_mode)) {
    fail(shown, " is a pipe or device; the output must be a regular file");
  }
  if (is_among(info, request_.inputs)) fail(shown, " is the input file; name another output");
  // A rename would not ask.
  if (::access(file.c_str(), W_OK) != 0) fail_with_errno("write", shown);

  if (info.st_size == 0 || request_.may_replace == replaceable::any_file) return;
  const bool takes_packed = request_.may_replace == replaceable::packed_file;
  if (takes_packed && is_packed(file)) return;
  fail(shown, " exists and is not ", takes_packed ? "a packed file" : "empty",
       "; name another output, or add --force to replace it");
}

// The path to rename to. Links are followed, so that they stay links, except into a cache.
fs::path output::checked_target() const {
  const std::string& path = request_.path;
  if (path.empty()) fail("the output's name is empty");
  if (is_folder()) return checked_folder();
  check_file(path, path);
  if (!fs::exists(path)) return fs::absolute(path);
  const fs::path file = fs::canonical(path);
  return is_named_by_hash(file) ? fs::absolute(path) : file;
}

fs::path output::checked_folder() const {
  const std::string& shown = request_.path;
  fs::path folder = fs::absolute(shown);
  if (!folder.has_filename()) folder = folder.parent_path();
  struct stat info {};
  if (!look_at(folder, shown, info)) return folder;
  if (!S_ISDIR(info.st_mode)) fail(shown, " is a file, but a folder's output is a folder");
  if (is_among(info, request_.inputs)) fail(shown, " is the input folder; name another output");
  folder = fs::canonical(folder);
  struct stat parent {};
  look_at(folder.parent_path(), shown, parent);
  if (parent.st_dev != info.st_dev || fs::equivalent(folder, ".")) {
    fail(shown, " is a mount point or the current folder, and cannot be replaced; name a new ",
         "folder inside it");
  }
  if (::access(folder.c_str(), W_OK) != 0) fail_with_errno("write", shown);
  return folder;
}

void output::check_folder() const {
  if (!is_folder() || !fs::exists(target_)) return;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(target_)) {
    const std::string name = entry.path().lexically_relative(target_);
    const bool is_subfolder = fs::is_directory(entry.symlink_status());
    const auto is_it = [&](const std::string& own) {
      return is_subfolder ? own.starts_with(name + "/") : own == name;
    };
    if (std::none_of(request_.names.begin(), request_.names.end(), is_it)) {
      fail(request_.path, " holds ", quote(name), ", which is no part of the output and would be ",
           "lost; name a new or empty folder");
    }
    // The index of packed shards goes with them.
    const bool is_packed_index = name.ends_with(".safetensors.index.json") &&
                                 request_.may_replace == replaceable::packed_file &&
                                 is_packed(target_ / request_.names.front());
    if (is_subfolder || is_packed_index) continue;
    if (!have_same_bytes(entry.path(), staging_.fresh() / name)) {
      check_file(entry.path(), fs::path(request_.path) / name);
    }
  }
}

const open_file& output::create(const std::string& name, std::uint64_t size_bytes) {
  const fs::path path = is_folder() ? staging_.fresh() / name : staging_.fresh();
  fs::create_directories(path.parent_path());
  std::string shown = is_folder() ? target_ / name : target_;
  const open_file& file = files_.emplace_back(
      ::open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666), std::move(shown));
  // A full disk then shows at once, and pieces that come out of order still lie in order on it.
  const auto size = static_cast<off_t>(size_bytes);
  if (size != 0 && ::fallocate(file.descriptor(), 0, 0, size) != 0 &&
      (errno == ENOSPC || ::ftruncate(file.descriptor(), size) != 0)) {
    fail_with_errno("write", file.name());
  }
  return file;
}

void output::commit_file() {
  const fs::path fresh = staging_.fresh();
  if (::renameat2(AT_FDCWD, fresh.c_str(), AT_FDCWD, target_.c_str(), RENAME_NOREPLACE) == 0)
    return;
  // NFS lacks that flag, but a link never replaces either.
  if (::link(fresh.c_str(), target_.c_str()) == 0) return;
  // Writing may have taken minutes.
  check_file(target_, request_.path);
  if (std::rename(fresh.c_str(), target_.c_str()) != 0) fail_with_errno("write", request_.path);
}

void output::commit_folder() {
  const fs::path fresh = staging_.fresh();
  const fs::path replaced = staging_.replaced();
  // This replaces only an empty folder.
  if (std::rename(fresh.c_str(), target_.c_str()) == 0) return;
  if (errno != ENOTEMPTY && errno != EEXIST) fail_with_errno("write", request_.path);
  check_folder();
  if (std::rename(target_.c_str(), replaced.c_str()) != 0) fail_with_errno("write", request_.path);
  if (std::rename(fresh.c_str(), target_.c_str()) == 0) return;
  staging_.keep();
  fail_with_errno("write", request_.path + ", whose old files are now in " + replaced.native());
}

void output::commit() {
  // Some file systems report a full disk only now.
  for (const open_file& file : files_) {
    if (::fsync(file.descriptor()) != 0) fail_with_errno("write", file.name());
  }
  for (const std::string& name : request_.names) {
    keep_permissions(target_ / name, staging_.fresh() / name);
  }
  keep_permissions(target_, staging_.fresh());
  hold_back_signals();
  is_folder() ? commit_folder() : commit_file();
}

}  // namespace tilepack::file

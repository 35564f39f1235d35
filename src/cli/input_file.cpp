#include "src/cli/input_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "src/cli/message.hpp"

namespace tilepack::cli {

// Without O_NONBLOCK, opening a FIFO would wait for a writer before it could be refused.
input_file::input_file(std::string path)
    : path_(std::move(path)), file_(::open(path_.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
  struct stat info {};
  if (file_.get() < 0 || ::fstat(file_.get(), &info) != 0) fail_with_errno("open", path_);
  if (S_ISDIR(info.st_mode)) fail(path_, " is a directory; name a .safetensors file");
  if (!S_ISREG(info.st_mode)) fail(path_, " is a pipe or device; the input must be a regular file");

  const auto file_bytes = static_cast<std::size_t>(info.st_size);
  try {
    data_start_bytes_ =
        data_start_bytes(read_start(std::min(file_bytes, length_field_bytes)), file_bytes);
    header_ = parse_header(read_start(data_start_bytes_), file_bytes);
  } catch (const failure& cause) {
    fail(path_, ": ", cause.what());
  }
}

bool input_file::is_same_file(const struct stat& other) const {
  struct stat info {};
  if (::fstat(file_.get(), &info) != 0) fail_with_errno("read", path_);
  return info.st_dev == other.st_dev && info.st_ino == other.st_ino;
}

void input_file::read_data(std::uint64_t offset_bytes, std::span<std::byte> bytes) const {
  read(data_start_bytes_ + offset_bytes, bytes);
}

void input_file::read(std::uint64_t offset_bytes, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count =
        ::pread(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset_bytes));
    if (count < 0) fail_with_errno("read", path_);
    if (count == 0) fail("cannot read ", path_, ": it shrank while it was being read");
    offset_bytes += static_cast<std::size_t>(count);
    bytes = bytes.subspan(static_cast<std::size_t>(count));
  }
}

std::string input_file::read_start(std::size_t size_bytes) const {
  std::string start(size_bytes, '\0');
  read(0, std::as_writable_bytes(std::span(start)));
  return start;
}

}  // namespace tilepack::cli

#include "src/file/open_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>
#include <vector>

#include "src/file/message.hpp"

namespace tilepack::file {

// Without O_NONBLOCK, opening a FIFO would wait for a writer before it could be refused.
open_file::open_file(const std::string& path)
    : open_file(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC), path) {
  const mode_t mode = info().st_mode;
  if (S_ISDIR(mode)) fail(name_, " is a directory, but must be a file");
  if (!S_ISREG(mode)) fail(name_, " is a pipe or device; the input must be a regular file");
}

open_file::open_file(int descriptor, std::string name)
    : descriptor_(descriptor), name_(std::move(name)) {
  if (descriptor_ < 0) fail_with_errno("open", name_);
}

open_file::open_file(open_file&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)), name_(std::move(other.name_)) {}

open_file::~open_file() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

struct stat open_file::info() const {
  struct stat found {};
  if (::fstat(descriptor_, &found) != 0) fail_with_errno("read", name_);
  return found;
}

void open_file::read(std::uint64_t offset_bytes, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count =
        ::pread(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset_bytes));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_with_errno("read", name_);
    if (count == 0) fail("cannot read ", name_, ": it shrank while it was being read");
    offset_bytes += static_cast<std::size_t>(count);
    bytes = bytes.subspan(static_cast<std::size_t>(count));
  }
}

std::string open_file::read_start(std::size_t size_bytes) const {
  std::string start(size_bytes, '\0');
  read(0, std::as_writable_bytes(std::span(start)));
  return start;
}

void open_file::write(std::uint64_t offset_bytes, std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count =
        ::pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset_bytes));
    if (count < 0) fail_with_errno("write", name_);
    offset_bytes += static_cast<std::size_t>(count);
    bytes = bytes.subspan(static_cast<std::size_t>(count));
  }
}

void read_in_chunks(const file_range& range,
                    const std::function<void(std::span<const std::byte>)>& take) {
  constexpr std::uint64_t chunk_bytes = 1U << 17U;
  std::vector<std::byte> buffer(std::min(range.size_bytes, chunk_bytes));
  for (std::uint64_t done = 0; done < range.size_bytes; done += chunk_bytes) {
    const auto chunk = std::span(buffer).first(std::min(chunk_bytes, range.size_bytes - done));
    range.file->read(range.offset_bytes + done, chunk);
    take(chunk);
  }
}

std::string read_text(const std::string& path) {
  constexpr std::uint64_t max_bytes = 100'000'000;
  const open_file text(path);
  const std::uint64_t size_bytes = text.size_bytes();
  if (size_bytes > max_bytes) fail(path, " has ", size_bytes, " bytes; the limit is ", max_bytes);
  return text.read_start(size_bytes);
}

}  // namespace tilepack::file

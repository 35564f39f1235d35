#pragma once

#include <sys/stat.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>

namespace tilepack::file {

/// A regular file that any number of threads read and write at offsets. Errors throw `failure`.
class open_file {
 public:
  /// For reading.
  explicit open_file(const std::string& path);
  /// Takes over `descriptor`, which is negative after a failed open. Messages call it `name`.
  open_file(int descriptor, std::string name);
  open_file(open_file&& other) noexcept;
  open_file& operator=(open_file&&) = delete;
  ~open_file();

  int descriptor() const { return descriptor_; }
  const std::string& name() const { return name_; }
  struct stat info() const;
  std::uint64_t size_bytes() const { return static_cast<std::uint64_t>(info().st_size); }

  void read(std::uint64_t offset_bytes, std::span<std::byte> bytes) const;
  std::string read_start(std::size_t size_bytes) const;
  void write(std::uint64_t offset_bytes, std::span<const std::byte> bytes) const;

 private:
  int descriptor_;
  std::string name_;
};

/// Bytes of an open file, such as a tensor's.
struct file_range {
  const open_file* file = nullptr;
  std::uint64_t offset_bytes = 0;
  std::uint64_t size_bytes = 0;
};

/// Hands `take` the bytes of `range` in order, a chunk at a time.
void read_in_chunks(const file_range& range,
                    const std::function<void(std::span<const std::byte>)>& take);

/// All of a file such as a config or an index. Throws `failure` if it is too large to be one.
std::string read_text(const std::string& path);

}  // namespace tilepack::file

// A file in memory whose descriptor may be closed by the host, or inherited by a child, unseen.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <span>

namespace tilepack::jit {

// Throws `error` for the system call that has just set `errno`.
[[noreturn]] void throw_refusal(const char* call);

class memory_file {
 public:
  explicit memory_file(std::size_t bytes);
  memory_file(const memory_file&) = delete;
  memory_file& operator=(const memory_file&) = delete;
  ~memory_file();

  // False if the system refuses, if the descriptor is lost, or if another process that shares the
  // file has written first. The file must then be given up.
  bool write(std::span<const std::uint8_t> data, std::size_t offset);

  // To be read and executed: over what is `at` that address, or anywhere if it is null.
  std::uint8_t* map(std::uint8_t* at, std::size_t offset, std::size_t bytes) const;

 private:
  off_t mark() const noexcept;

  std::size_t bytes_;
  int descriptor_ = -1;
  off_t position_ = mark();
};

}  // namespace tilepack::jit

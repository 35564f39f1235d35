// A file in memory that many kernels share. It is mapped to be read and executed, and filled by
// writing to the file, so no page of it is ever writable. The caller locks.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "jit/memory/executable_code.hpp"

namespace tilepack::jit {

// Throws `error` for the system call that has just set `errno`.
[[noreturn]] void throw_refusal(const char* call);

class slab {
 public:
  explicit slab(std::size_t bytes);
  slab(const slab&) = delete;
  slab& operator=(const slab&) = delete;
  ~slab();

  // Null if there is no room, or if the slab turns out to be sealed.
  const void* add(std::span<const std::uint8_t> code);
  void remove(const void* code, std::size_t bytes) noexcept;

  // Nothing is written to it from now on. Its kernels stay.
  void seal() noexcept;

  // A child may run any kernel that it now holds, so from here on only unused room is filled.
  void share_with_child() noexcept { is_shared_ = true; }

  bool is_sealed() const { return file_ < 0; }
  bool is_shared() const { return is_shared_; }
  bool is_empty() const { return taken_lines_ == 0; }
  std::size_t bytes() const { return lines_.size() * line_bytes; }

 private:
  static constexpr std::size_t line_bytes = code_alignment_bytes;

  // A removed kernel's lines wait, and are handed out again many at a time.
  enum class line : std::uint8_t { free, taken, waiting };

  static std::size_t lines_for(std::size_t bytes) { return (bytes + line_bytes - 1) / line_bytes; }

  void open_file();
  bool owns_file() const noexcept;
  off_t mark() const noexcept;
  bool find_room(std::size_t lines);
  bool reuse_waiting_lines();

  std::vector<line> lines_;
  std::size_t next_ = 0;  // where the search for room goes on
  std::size_t least_refused_lines_ = SIZE_MAX;
  std::size_t taken_lines_ = 0;
  std::size_t waiting_lines_ = 0;
  std::uint8_t* view_ = nullptr;
  int file_ = -1;
  pid_t process_;
  bool is_shared_ = false;
};

}  // namespace tilepack::jit

// A file in memory that many kernels share. It is mapped to be read and executed, and filled by
// writing to the file, so no page of it is ever writable. The caller locks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "jit/memory/executable_code.hpp"
#include "jit/memory/memory_file.hpp"
#include "jit/memory/serialize_cores.hpp"

namespace tilepack::jit {

class slab {
 public:
  explicit slab(std::size_t bytes);
  slab(const slab&) = delete;
  slab& operator=(const slab&) = delete;
  ~slab();

  // Null if there is no room, or if the slab turns out to be sealed. If it throws, it is sealed.
  const void* add(std::span<const std::uint8_t> code);
  void remove(const void* code, std::size_t bytes) noexcept;

  // Nothing is written to it from now on. Its kernels stay.
  void seal() noexcept { file_.reset(); }

  bool is_sealed() const { return file_ == nullptr; }
  bool is_empty() const { return taken_lines_ == 0; }
  std::size_t bytes() const { return lines_.size() * line_bytes; }

 private:
  static constexpr std::size_t line_bytes = code_alignment_bytes;

  // A removed kernel's lines wait, and are handed out again many at a time.
  enum class line : std::uint8_t { free, taken, waiting };

  static std::size_t lines_for(std::size_t bytes) { return (bytes + line_bytes - 1) / line_bytes; }

  bool find_room(std::size_t lines);
  void reuse_waiting_lines();
  void show_to_every_core(std::size_t offset, std::size_t bytes);

  std::vector<line> lines_;
  std::size_t next_ = 0;  // where the search for room goes on
  std::size_t least_refused_lines_ = SIZE_MAX;
  std::size_t taken_lines_ = 0;
  std::size_t waiting_lines_ = 0;
  std::unique_ptr<memory_file> file_;
  std::uint8_t* view_;
  tlb_flush flush_ = tlb_flush_of_this_cpu();
};

}  // namespace tilepack::jit

#include "jit/memory/slab.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <utility>

namespace tilepack::jit {
namespace {

constexpr std::size_t page_bytes = 4096;

}  // namespace

slab::slab(std::size_t bytes)
    : lines_(lines_for(bytes), line::free),
      file_(std::make_unique<memory_file>(bytes)),
      view_(file_->map(nullptr, 0, bytes)) {}

slab::~slab() { munmap(view_, bytes()); }

bool slab::find_room(std::size_t lines) {
  if (lines >= least_refused_lines_) return false;
  const auto found = std::search_n(lines_.begin() + static_cast<std::ptrdiff_t>(next_),
                                   lines_.end(), lines, line::free);
  if (found == lines_.end()) {
    least_refused_lines_ = lines;
    return false;
  }
  next_ = static_cast<std::size_t>(found - lines_.begin());
  return true;
}

// In a copy of the file, because a child may still run the old kernels, and one made by `_Fork` or
// `clone` cannot be known of. Threads that run the others see the same bytes before and after.
// The new mapping also makes QEMU and Valgrind forget the old code.
void slab::reuse_waiting_lines() {
  seal();  // and so it stays if this fails, or every later kernel would try again
  auto copy = std::make_unique<memory_file>(bytes());
  if (!copy->write({view_, bytes()}, 0)) throw_refusal("pwrite");
  copy->map(view_, 0, bytes());
  file_ = std::move(copy);
  std::replace(lines_.begin(), lines_.end(), line::waiting, line::free);
  next_ = waiting_lines_ = 0;
  least_refused_lines_ = SIZE_MAX;
}

void slab::show_to_every_core(std::size_t offset, std::size_t bytes) {
  const std::size_t first = offset / page_bytes * page_bytes;
  const std::size_t length = offset + bytes - first;
  // Mapping the pages again drops them too, but takes longer.
  if (!serialize_cores(view_ + first, length, flush_)) file_->map(view_ + first, first, length);
}

const void* slab::add(std::span<const std::uint8_t> code) {
  if (is_sealed()) return nullptr;
  const std::size_t lines = lines_for(code.size());
  if (!find_room(lines)) {
    if (waiting_lines_ < lines_.size() / 4) return nullptr;
    reuse_waiting_lines();
    if (!find_room(lines)) return nullptr;
  }

  const std::size_t offset = next_ * line_bytes;
  try {
    if (!file_->write(code, offset)) {
      seal();
      return nullptr;
    }
    show_to_every_core(offset, code.size());
  } catch (...) {
    seal();
    throw;
  }
  std::fill_n(&lines_[next_], lines, line::taken);
  next_ += lines;
  taken_lines_ += lines;
  return view_ + offset;
}

void slab::remove(const void* code, std::size_t bytes) noexcept {
  const auto offset = static_cast<std::size_t>(static_cast<const std::uint8_t*>(code) - view_);
  const std::size_t lines = lines_for(bytes);
  std::fill_n(&lines_[offset / line_bytes], lines, line::waiting);
  taken_lines_ -= lines;
  waiting_lines_ += lines;
}

}  // namespace tilepack::jit

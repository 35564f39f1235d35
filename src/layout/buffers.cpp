#include "src/layout/buffers.hpp"

#include <cstdint>

#include "src/layout/refuse.hpp"

namespace tilepack::layout {

namespace {

// It wraps to a huge value when the pointers are the other way round.
std::uintptr_t distance(const void* from, const void* to) {
  return reinterpret_cast<std::uintptr_t>(to) - reinterpret_cast<std::uintptr_t>(from);
}

}  // namespace

bool overlap(const void* first, std::size_t first_bytes, const void* second,
             std::size_t second_bytes) {
  return distance(first, second) < first_bytes || distance(second, first) < second_bytes;
}

void check_pointers(const buffer_sizes& needed, const void* src, const void* dst) {
  if (src == nullptr && needed.source_bytes != 0) {
    refuse(status::invalid_buffer, "src is null, but the source has ", needed.source_bytes,
           " bytes");
  }
  if (dst == nullptr && needed.required_bytes != 0) {
    refuse(status::invalid_buffer, "dst is null, but the destination needs ", needed.required_bytes,
           " bytes");
  }
}

void check_buffers(const buffer_sizes& needed, const void* src, std::size_t src_bytes,
                   const void* dst, std::size_t dst_bytes) {
  check_pointers(needed, src, dst);
  if (src_bytes < needed.source_bytes) {
    refuse(status::invalid_buffer, "src_bytes is ", src_bytes, ", but the source has ",
           needed.source_bytes, " bytes; see source_bytes()");
  }
  if (dst_bytes < needed.required_bytes) {
    refuse(status::invalid_buffer, "dst_bytes is ", dst_bytes, ", but the destination needs ",
           needed.required_bytes, " bytes; see required_bytes()");
  }
  if (overlap(src, needed.source_bytes, dst, needed.required_bytes)) {
    refuse(status::invalid_buffer, "dst is ", static_cast<std::intptr_t>(distance(src, dst)),
           " bytes from src, but the source (", needed.source_bytes,
           " bytes) and the destination (", needed.required_bytes, " bytes) may not overlap");
  }
}

void check_sums_pointer(std::size_t needed_bytes, const void* sums) {
  if (sums != nullptr || needed_bytes == 0) return;
  refuse(status::invalid_buffer, "column_sums is null, but the sums need ", needed_bytes, " bytes");
}

void check_sums_buffer(std::size_t needed_bytes, const void* sums, std::size_t sums_bytes,
                       const buffer_sizes& others, const void* src, const void* dst) {
  if (needed_bytes == 0) return;
  check_sums_pointer(needed_bytes, sums);
  if (sums_bytes < needed_bytes) {
    refuse(status::invalid_buffer, "sums_bytes is ", sums_bytes, ", but the sums need ",
           needed_bytes, " bytes; see column_sums_bytes()");
  }
  const auto check_apart = [&](const char* name, const void* other, std::size_t other_bytes) {
    if (other_bytes == 0 || !overlap(other, other_bytes, sums, needed_bytes)) return;
    refuse(status::invalid_buffer, "column_sums is ",
           static_cast<std::intptr_t>(distance(other, sums)), " bytes from ", name,
           ", but the sums (", needed_bytes, " bytes) and ", name, " (", other_bytes,
           " bytes) may not overlap");
  };
  check_apart("src", src, others.source_bytes);
  check_apart("dst", dst, others.required_bytes);
}

}  // namespace tilepack::layout

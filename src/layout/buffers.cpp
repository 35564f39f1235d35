#include "src/layout/buffers.hpp"

#include <cstdint>

#include "src/layout/refuse.hpp"

namespace tilepack::layout {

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
  // Unsigned differences wrap to huge values when the pointers are the other way round.
  const auto dst_after_src =
      reinterpret_cast<std::uintptr_t>(dst) - reinterpret_cast<std::uintptr_t>(src);
  if (dst_after_src < needed.source_bytes || -dst_after_src < needed.required_bytes) {
    refuse(status::invalid_buffer, "dst is ", static_cast<std::intptr_t>(dst_after_src),
           " bytes from src, but the source (", needed.source_bytes,
           " bytes) and the destination (", needed.required_bytes, " bytes) may not overlap");
  }
}

}  // namespace tilepack::layout

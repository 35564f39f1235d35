// The rules for the buffers of a checked call.
#pragma once

#include <cstddef>

#include "src/layout/geometry.hpp"

namespace tilepack::layout {

bool overlap(const void* first, std::size_t first_bytes, const void* second,
             std::size_t second_bytes);

// Refuses a pointer that is null although the call would follow it.
void check_pointers(const buffer_sizes& needed, const void* src, const void* dst);

// Also refuses buffers that are too short, or whose needed parts overlap.
void check_buffers(const buffer_sizes& needed, const void* src, std::size_t src_bytes,
                   const void* dst, std::size_t dst_bytes);

// The same rules for the column sums, of which the call touches `needed_bytes`.
void check_sums_pointer(std::size_t needed_bytes, const void* sums);
void check_sums_buffer(std::size_t needed_bytes, const void* sums, std::size_t sums_bytes,
                       const buffer_sizes& others, const void* src, const void* dst);

}  // namespace tilepack::layout

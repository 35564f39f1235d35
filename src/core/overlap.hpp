// Whether two buffers share a byte.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tilepack {

// It wraps to a huge value when the pointers are the other way round.
inline std::uintptr_t distance(const void* from, const void* to) {
  return reinterpret_cast<std::uintptr_t>(to) - reinterpret_cast<std::uintptr_t>(from);
}

inline bool overlap(const void* first, std::size_t first_bytes, const void* second,
                    std::size_t second_bytes) {
  return distance(first, second) < first_bytes || distance(second, first) < second_bytes;
}

}  // namespace tilepack

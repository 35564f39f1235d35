// The cache line, by which both packing and multiplying measure their steps.
#pragma once

#include "src/core/data_types.hpp"

namespace tilepack {

inline constexpr dim cache_line_bytes = 64;

// The columns whose 32-bit groups fill a cache line.
inline constexpr dim word_line_columns = cache_line_bytes / group_bytes;

}  // namespace tilepack

// The cache line, by which both packing and multiplying measure their steps.
#pragma once

#include "src/layout/data_types.hpp"

namespace tilepack::plan {

inline constexpr dim cache_line_bytes = 64;

// The columns whose 32-bit groups fill a cache line.
inline constexpr dim word_line_columns = cache_line_bytes / layout::group_bytes;

}  // namespace tilepack::plan

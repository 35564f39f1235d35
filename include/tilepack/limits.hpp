// The largest values that the library takes. Anything beyond is refused with `status::too_large`.
#pragma once

#include <cstddef>
#include <tilepack/descriptor.hpp>

namespace tilepack {
inline namespace v1 {
namespace limits {

/// For `m`, `n`, `k`, `panel_width`, `k_align`, `k_block`, `source_rows` and `batch_size`.
inline constexpr dim largest_dimension = dim{1} << 40;

/// In elements, for every `ld` and stride. One that is never taken, such as the `ld` of a single
/// row, may have any size.
inline constexpr dim largest_stride = dim{1} << 48;

/// From a buffer's first byte to its last, gaps included. A packed matrix counts as if its last
/// row, panel and block were as large as the others.
inline constexpr std::size_t largest_buffer_bytes = std::size_t{1} << 48;

}  // namespace limits
}  // namespace v1
}  // namespace tilepack

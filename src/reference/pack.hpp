#pragma once

#include "src/layout/geometry.hpp"

namespace tilepack {
inline namespace v1 {
namespace reference {

// `pack` for one window of a matrix that is known to be valid.
void pack_window(const layout::geometry& matrix, const layout::region& window, const void* src,
                 void* dst) noexcept;

// Zeroes the sums that the window sets, so that whatever packs it only has to add.
void start_column_sums(const layout::region& window, void* sums) noexcept;

// Adds the window's elements, which are s8 or u8, to the sums of their columns.
void add_column_sums(const layout::geometry& matrix, const layout::region& window, data_type type,
                     const void* src, void* sums) noexcept;

}  // namespace reference
}  // namespace v1
}  // namespace tilepack

#pragma once

#include "src/layout/geometry.hpp"

namespace tilepack {
inline namespace v1 {
namespace reference {

// `pack` for one window of a matrix that is known to be valid.
void pack_window(const layout::geometry& matrix, const layout::region& window, const void* src,
                 void* dst) noexcept;

}  // namespace reference
}  // namespace v1
}  // namespace tilepack

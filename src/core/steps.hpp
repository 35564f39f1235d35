// Cutting an extent into steps. The limits on dimensions keep these from overflowing.
#pragma once

#include <tilepack/descriptor.hpp>

namespace tilepack {

constexpr dim steps_over(dim extent, dim step) { return (extent + step - 1) / step; }
constexpr dim round_up(dim extent, dim step) { return steps_over(extent, step) * step; }

}  // namespace tilepack

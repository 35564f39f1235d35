// The loops of a light family (see `is_light`): a nest tuned for each route.
#pragma once

#include <vector>

#include "src/pack/plan/tile_shapes.hpp"

namespace tilepack::packing {

// The nests for large blocks have no row tails. They take multiples of this power of two.
dim light_rows_multiple(const kernel_family& family);

// A short strip of rows would give each panel of this width too short a run of the destination.
bool needs_tall_strips(const kernel_family& family, dim columns);

// Whether `taken`, which is `blocked` or `streamed`, reads more lines side by side than a cache set
// holds, and so the kernel also has the route's crowded form, which reads fewer.
bool has_crowded_route(const kernel_family& family, route taken, dim columns);

// Not for the routes that write zeros. Fields of `extent` may be `at_run_time`.
std::vector<level> light_nest(const kernel_family& family, const tile_shape& tile, route taken,
                              const block& extent);

}  // namespace tilepack::packing

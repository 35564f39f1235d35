// The loops of a copy-only key (see `is_copy_only`): a nest tuned for each route.
#pragma once

#include <vector>

#include "src/pack/plan/tile_shapes.hpp"

namespace tilepack::packing {

// The nests for large blocks have no row tails. They take multiples of this power of two.
dim copy_rows_multiple(const kernel_key& key);

// A short strip of rows would give each panel of this width too short a run of the destination.
bool needs_tall_strips(const kernel_key& key, dim columns);

// Whether `taken`, which is `blocked` or `streamed`, reads more lines side by side than a cache set
// holds, and so the kernel also has the route's aliased form, which reads fewer.
bool has_aliased_route(const kernel_key& key, route taken, dim columns);

// Not for the routes that write zeros. Fields of `extent` may be `at_run_time`.
std::vector<level> copy_nest(const kernel_key& key, const tile_shape& tile, route taken,
                             const block& extent);

}  // namespace tilepack::packing

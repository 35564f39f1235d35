// The loops of a heavy family (see `is_light`), and those that write any family's zeros.
#pragma once

#include <vector>

#include "src/pack/plan/tile_shapes.hpp"

namespace tilepack::packing {

// The nests for large blocks have no tails. They take multiples of these powers of two.
dim heavy_rows_multiple(const kernel_family& family);
dim heavy_columns_multiple(const kernel_family& family);

// These tiles are too much code for a nest for each size, so they always walk as for a large block:
// along the lines of the plain matrix, a few at a time.
std::vector<level> heavy_nest(const kernel_family& family, const tile_shape& tile, route taken);

}  // namespace tilepack::packing

// The loops of a converting key (see `is_copy_only`), and those that write any key's zeros.
#pragma once

#include <vector>

#include "src/pack/plan/tile_shapes.hpp"

namespace tilepack::packing {

// The nests for large blocks have no tails. They take multiples of these powers of two.
dim converting_rows_multiple(const kernel_key& key);
dim converting_columns_multiple(const kernel_key& key);

// These tiles are too much code for a nest for each size, so they always walk as for a large block:
// along the lines of the plain matrix, a few at a time.
std::vector<level> converting_nest(const kernel_key& key, const tile_shape& tile, route taken);

}  // namespace tilepack::packing

#pragma once

#include <functional>
#include <tilepack/tilepack.hpp>

namespace tilepack::cli {

/// Visits `cases` random descriptors, and a few large enough for the routes that bypass the caches.
/// A seed gives the same ones on every machine.
void for_each_in_sweep(dim seed, dim cases,
                       const std::function<void(const transform_desc&)>& visit);

}  // namespace tilepack::cli

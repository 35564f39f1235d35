// `tilepack demo`.
#pragma once

#include <tilepack/options.hpp>

namespace tilepack::cli {

/// Draws a small packing, then verifies and times a large one.
void run_demo(const options& kernel_options);

}  // namespace tilepack::cli

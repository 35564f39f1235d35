// The demo's last part: what quantizing a layer does to a token's time and result.
#pragma once

#include <tilepack/tilepack.hpp>

namespace tilepack::cli {

// For K x N weights in bf16.
void time_token(dim k, dim n, const options& kernel_options);

}  // namespace tilepack::cli

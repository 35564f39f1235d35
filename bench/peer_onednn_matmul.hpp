// oneDNN's matmul primitive.
#pragma once

#include "bench/product_data.hpp"

namespace tilepack::bench {

// Throws `peer_refusal` if oneDNN has only its reference code for these types, or nothing.
multiplier make_onednn_multiplier(const product_data& data);

}  // namespace tilepack::bench

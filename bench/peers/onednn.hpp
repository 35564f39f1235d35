// What oneDNN's files share. Each call goes through the C API, which has the least overhead.
#pragma once

#include <oneapi/dnnl/dnnl_types.h>

#include "bench/peers/peers.hpp"

namespace tilepack::bench {

// Each throws `peer_refusal` for what oneDNN lacks.
dnnl_data_type_t onednn_type(data_type type);
reordering onednn_reorder(const stage_call& call);
work onednn_matmul(const product_data& data);
work onednn_brgemm(const product_data& data);

}  // namespace tilepack::bench

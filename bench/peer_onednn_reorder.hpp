// oneDNN's reorder primitive.
#pragma once

#include "bench/peers.hpp"

namespace tilepack::bench {

// Throws `peer_refusal` for a stage or layout that a reorder lacks.
reordering make_onednn_reordering(const stage_call& call);

}  // namespace tilepack::bench

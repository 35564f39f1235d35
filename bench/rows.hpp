// The rows of the benchmark. Those that the filter selects run later, and fill in `results`.
#pragma once

#include <vector>

#include "bench/peers.hpp"
#include "bench/results.hpp"
#include "bench/shapes.hpp"

namespace tilepack::bench {

struct campaign {
  std::vector<shape> shapes;
  std::vector<peer> peers;
  int rounds = 0;
  unsigned seed = 0;
  results measured{};
};

// warm/SHAPE, cold/SHAPE, random/SHAPE, misaligned/... and sweep/...
void register_pack_rows(campaign& run);

// threads/SHAPE.
void register_thread_rows(campaign& run);

// warm/stage/... and cold/stage/...
void register_stage_rows(campaign& run);

// create/new and create/cached.
void register_create_rows(campaign& run);

// gemm/TYPES/MxNxK, and likewise matmul/... and pack_then_multiply/...
void register_product_rows(campaign& run);

}  // namespace tilepack::bench

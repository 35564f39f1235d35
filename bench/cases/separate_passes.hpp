// A fused stage's work, done by generated kernels that each do one part of it.
#pragma once

#include <string>
#include <vector>

#include "bench/cases/stage_call.hpp"

namespace tilepack::bench {

struct pass_order {
  std::string name;  // Such as "gather, pack, convert".
  packer run;
};

// Every sensible order. They read `call`'s operands, and own the buffers between the passes.
std::vector<pass_order> separate_passes(const stage_call& call);

}  // namespace tilepack::bench

// The tuning rules: in which order, and in what steps, a block is walked.
#pragma once

#include <vector>

#include "src/plan/pack_plan.hpp"

namespace tilepack::plan {

// For any block. It is fastest while source and destination stay in the core's own caches.
std::vector<level> nest_in_cache(const kernel_family& family, const block& extent);

std::vector<level> nest_of_zeros(const kernel_family& family);

}  // namespace tilepack::plan

// Which kernels serve a descriptor, and the passes of each.
#pragma once

#include <optional>

#include "src/pack/call.hpp"
#include "src/pack/plan/pack_plan.hpp"
#include "src/pack/plan/routing.hpp"

namespace tilepack::packing {

general_kernel general_kernel_for(const valid_desc& valid, isa target);

// One pass for each route that a block may take.
pack_plan plan_general(const general_kernel& kernel, const routing& routes);

// A kernel with every extent and stride folded in, if this whole matrix gains from one.
std::optional<pack_plan> plan_specialised(const valid_desc& valid, const call& all,
                                          const general_kernel& kernel, routing routes);

}  // namespace tilepack::packing

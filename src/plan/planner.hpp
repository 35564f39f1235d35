// Which kernels serve a descriptor, and the passes of each.
#pragma once

#include <optional>

#include "src/layout/call.hpp"
#include "src/plan/pack_plan.hpp"
#include "src/plan/routing.hpp"

namespace tilepack::plan {

general_kernel general_kernel_for(const layout::valid_desc& valid, isa target);

// One pass for each route that a block may take.
pack_plan plan_general(const general_kernel& kernel);

// A kernel with every extent and stride folded in, if this whole matrix gains from one.
std::optional<pack_plan> plan_specialised(const layout::valid_desc& valid, const layout::call& all,
                                          const kernel_family& family, const routing& routes);

}  // namespace tilepack::plan

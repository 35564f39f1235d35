// Finds or generates the kernels of a descriptor.
#pragma once

#include <memory>
#include <optional>

#include "jit/memory/executable_code.hpp"
#include "src/layout/validate.hpp"
#include "src/plan/planner.hpp"

namespace tilepack::runtime {

// All that equal transforms share. It never changes once made.
struct prepared_transform {
  layout::valid_desc valid;
  isa target;
  std::optional<layout::buffer_sizes> sizes;  // unless a field is at_run_time
  plan::general_kernel general;
  plan::size_classes size_classes;
  jit::executable_code general_code;      // null for isa::reference
  jit::executable_code specialised_code;  // null if the general kernel does it all
};

// Validates `desc` unless it is in the cache. Safe from any thread.
std::shared_ptr<const prepared_transform> prepare(const transform_desc& desc, isa target);

// The plan of the kernel that packs the whole matrix. The target is not isa::reference.
plan::pack_plan whole_matrix_plan(const prepared_transform& prepared);

}  // namespace tilepack::runtime

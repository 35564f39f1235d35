// Finds or generates the kernels of a descriptor.
#pragma once

#include <memory>

#include "src/pack/prepared_transform.hpp"

namespace tilepack::packing {

// Validates `desc` unless it is in the cache. Safe from any thread.
std::shared_ptr<const prepared_transform> prepare(const transform_desc& desc, const options& opts);

// The plan of the kernel that packs the whole matrix. The target is not isa::reference.
pack_plan whole_matrix_plan(const valid_desc& valid, isa target, bool may_specialise);

}  // namespace tilepack::packing

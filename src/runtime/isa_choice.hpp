#pragma once

#include <tilepack/options.hpp>

namespace tilepack::runtime {

// The instruction set that packing uses under the CPU's, the environment's and the options'
// ceilings. Throws `error` if the options or TILEPACK_MAX_ISA name none.
isa packing_isa(const options& opts);

}  // namespace tilepack::runtime

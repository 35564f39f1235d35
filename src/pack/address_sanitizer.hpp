// AddressSanitizer cannot see inside generated code, so checked calls ask it beforehand.
#pragma once

#include <tilepack/transform.hpp>

#include "src/pack/validate.hpp"

namespace tilepack::packing {

// If the process runs under it, has it report the first poisoned byte that the valid call `args`
// would read or write. Gaps that the call skips may be poisoned.
void ask_address_sanitizer(const valid_desc& valid, const transform_args& args);

}  // namespace tilepack::packing

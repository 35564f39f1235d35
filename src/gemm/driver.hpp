// Runs a call that is known to be valid and to change something.
#pragma once

#include "src/gemm/prepare.hpp"

namespace tilepack::multiplying {

void run_product(const runnable_product& self, const product& shape, const selection& part,
                 const gemm_args& args);

// The same by one route, whatever the plan would choose.
void run_route(const runnable_product& self, std::size_t index, const product& shape,
               const selection& part, const gemm_args& args);

}  // namespace tilepack::multiplying

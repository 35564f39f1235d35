// The rules for the buffers of a multiplication.
#pragma once

#include "src/gemm/product.hpp"

namespace tilepack::multiplying {

// Refuses a pointer that is null although the call would follow it.
void check_pointers(const gemm_args& args, const gemm_sizes& needed);

// After that: refuses short buffers, and a written one that overlaps another. A second matrix of
// C's type and stride may be C.
void check_buffers(const gemm_args& args, const gemm_sizes& needed, const gemm_sizes& available,
                   bool second_is_like_c);

// Reads the shifts, so it comes after the checks above.
void check_shifts(const gemm_args& args, const gemm_sizes& needed);

}  // namespace tilepack::multiplying

// The rules for the buffers of a multiplication.
#pragma once

#include "src/layout/product.hpp"

namespace tilepack::layout {

// Refuses a pointer that is null although the call would follow it.
void check_pointers(const gemm_args& args, const gemm_sizes& needed);

// Also refuses short buffers, a written one that overlaps another, and shifts out of range.
void check_buffers(const gemm_args& args, const gemm_sizes& needed, const gemm_sizes& available);

}  // namespace tilepack::layout

// The rules for the buffers of a checked call.
#pragma once

#include <cstddef>

#include "src/layout/call.hpp"

namespace tilepack::layout {

bool overlap(const void* first, std::size_t first_bytes, const void* second,
             std::size_t second_bytes);

// Refuses a pointer that is null although the call would follow it.
void check_pointers(const valid_desc& valid, const call& asked, const transform_args& args);

// Refuses buffers that are null or too short, or of which a written one overlaps another.
void check_buffers(const transform_bytes& needed, const transform_args& args,
                   const transform_bytes& given);

// Refuses an index of the window that is not below `args.source_rows`.
void check_indices(const valid_desc& valid, const call& asked, const transform_args& args);

}  // namespace tilepack::layout

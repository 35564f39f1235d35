// The rules for the buffers of a checked call.
#pragma once

#include <cstddef>
#include <cstdint>

#include "src/pack/call.hpp"

namespace tilepack::packing {

inline bool has_operands(const transform_args& args) {
  const auto bits = [](const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); };
  return (bits(args.column_sums) | bits(args.scales) | bits(args.zero_points) |
          bits(args.indices)) != 0;
}

// Refuses a pointer for a stage that the descriptor lacks: its caller counts on that stage.
void check_operands_named(const valid_desc& valid, const transform_args& args);

// Refuses a pointer that is null although the call would follow it.
void check_pointers(const valid_desc& valid, const call& asked, const transform_args& args);

// Refuses buffers that are null or too short, or of which a written one overlaps another.
void check_buffers(const transform_bytes& needed, const transform_args& args,
                   const transform_bytes& given);

// Refuses an index of the window that is not below `args.source_rows`.
void check_indices(const valid_desc& valid, const call& asked, const transform_args& args);

}  // namespace tilepack::packing

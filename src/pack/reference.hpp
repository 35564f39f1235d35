// The scalar transform, for callers inside the library.
#pragma once

#include "src/pack/call.hpp"

namespace tilepack {
inline namespace v1 {
namespace reference {

// Where the sums are counted from: their own array, or the destination.
inline void* sums_of(const packing::valid_desc& valid, const transform_args& args) {
  return valid.has_sums_array() ? args.column_sums : args.dst;
}

// Zeroes the sums that the window sets, so that whatever packs it only has to add.
void start_column_sums(const packing::valid_desc& valid, const packing::call& asked,
                       const transform_args& args) noexcept;

// The rest of a call that is known to be valid.
void pack_window(const packing::valid_desc& valid, const packing::call& asked,
                 const transform_args& args) noexcept;

}  // namespace reference
}  // namespace v1
}  // namespace tilepack

// The innermost step of every packing kernel: load, convert, shuffle, store, and perhaps sum.
#pragma once

#include "jit/emit/words.hpp"
#include "jit/pack/tile_buffer.hpp"
#include "src/pack/plan/pack_plan.hpp"

namespace tilepack::jit {

// The general registers that a tile may need, beside those of its extents.
inline constexpr int tile_generals = 4;

// Covers rows and columns that fit in registers, from each buffer's position on. Each extent is a
// constant or a bounded register.
void emit_tile(const packing::pass& nest, const walked_buffers& buffers, const value& rows,
               const tile_columns& columns);

}  // namespace tilepack::jit

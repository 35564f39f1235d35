// The tile that copies a packed row to or from the stack, and interleaves its columns on the way.
#pragma once

#include "jit/pack/word_writer.hpp"

namespace tilepack::jit {

// The row is whole lanes, and at most 8 vectors. The inverse has as many runs as these have
// columns.
void order_columns(const tile_columns& columns, int runs, tile_buffer& src, tile_buffer& dst,
                   const word_writer& writer);

}  // namespace tilepack::jit

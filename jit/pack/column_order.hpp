// The tile that interleaves the columns of a row, once other tiles have written them side by side.
#pragma once

#include "jit/pack/word_writer.hpp"

namespace tilepack::jit {

// `columns` are a whole panel's: a multiple of 8, and at most 8 vectors.
void order_columns(const tile_columns& columns, int runs, tile_buffer& src, tile_buffer& dst,
                   const word_writer& writer);

}  // namespace tilepack::jit

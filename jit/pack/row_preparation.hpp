// What is done once for some rows of the source, before the tiles that go across them.
#pragma once

#include <vector>

#include "jit/emit/vector_backend.hpp"
#include "jit/pack/tile_buffer.hpp"
#include "src/pack/plan/pack_plan.hpp"

namespace tilepack::jit {

// Reads a byte from the first cache lines of each of `rows` rows of the source, whose elements are
// whole bytes. A row is `panels` times `columns` of them. None of the three is zero.
void fetch_gathered_rows(function& owner, const walked_buffers& buffers, const value& rows,
                         const value& panels, const value& columns);

// None, unless the pass holds scales and each row has one for all its columns.
std::vector<vector_register> registers_for_scales(function& owner, const packing::pass& nest,
                                                  const walked_buffers& buffers);

// Fills those registers for the next `rows`.
void hold_scales(function& owner, vector_backend& backend, walked_buffers buffers, dim rows);

}  // namespace tilepack::jit

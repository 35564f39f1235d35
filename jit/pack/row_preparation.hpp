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

// The registers of a pass for the places of gathered rows, and for the scales of whole rows.
class held_rows {
 public:
  // Names them in `buffers`, if the pass holds rows and there are enough.
  held_rows(function& owner, const packing::pass& nest, walked_buffers& buffers);

 private:
  std::vector<general_register> lines_;
  std::vector<vector_register> scales_;
};

// Fills those registers for the next `rows`.
void hold_rows(function& owner, vector_backend& backend, const walked_buffers& buffers, dim rows);

}  // namespace tilepack::jit

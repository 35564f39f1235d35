// What a packing kernel does, as plain data. The generator spells it out and decides nothing.
#pragma once

#include <string>
#include <vector>

#include "src/pack/plan/block.hpp"

namespace tilepack::packing {

enum class axis { bands, panels, rows, columns };

// What a loop does with the part of its extent that is shorter than a step.
enum class remainder {
  none,    // the pass only gets blocks without one
  peeled,  // hands it to a copy of the levels inside; a tile masks it
  shared,  // the same, but a run-time extent needs no copy: every step tells them its size
  halved,  // cuts it into halves of the step, so that every tile has a constant size
};

struct level {
  axis along;
  dim step;
  remainder rest = remainder::peeled;
  dim most_unrolled = 1;      // a constant number of steps up to this becomes straight-line code
  dim least_half = 1;         // where `remainder::halved` stops
  bool ragged = false;        // less than that may be left, and goes in one part
  bool masks_ragged = false;  // that part is one tile under a mask, not one for each size
  bool fetches_gathered_rows = false;  // each step starts by asking for all of its rows
  dim prefetched_lines = 0;            // likewise, for a cache line of each of the next so many
  bool prefetches_down = false;        // likewise, for a cache line further down each column
  bool holds_scales = false;           // the tiles of a step share its rows' scales, in registers
  bool stages = false;                 // each step's packed rows pass through the stack
};

// How a tile gets from its loads to its stores.
enum class tile_kind {
  zeros,
  copy,        // lines or runs that lie alike on both sides
  interleave,  // whole vectors of plain rows become 32-bit groups
  transpose,   // runs of rows become 16-bit groups
  order,       // a staged row is copied, and permuted by `pass::column_interleave`
  words,       // anything: see jit/emit/words.hpp
};

// One loop nest, outermost level first, around one kind of tile.
struct pass {
  route taken;
  kernel_key key;  // as this pass sees its buffers
  block extent;    // each field is a constant or `at_run_time`
  tile_kind tile;
  std::vector<level> levels;
  dim column_interleave = 1;  // that its tiles ignore; a level then puts their rows in order

  bool wraps() const {
    return taken == route::streamed_unaligned && key.source().lines_are_columns;
  }
};

struct pack_plan {
  kernel_key key;
  bool takes_blocks;  // if not, every pass runs once, in order
  std::vector<pass> passes;
};

std::string to_string(const kernel_key& key);
std::string to_string(const pack_plan& plan);

}  // namespace tilepack::packing

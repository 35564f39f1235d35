// Which tile serves a family, and how many rows and columns it takes.
#pragma once

#include "src/plan/pack_plan.hpp"

namespace tilepack::plan {

inline constexpr dim cache_line_bytes = 64;

// The columns whose 32-bit groups fill a cache line.
inline constexpr dim word_line_columns = cache_line_bytes / layout::group_bytes;

// What is fetched of each gathered row ahead of its tiles. The hardware's prefetcher goes on from
// it.
inline constexpr dim fetched_row_bytes = 2 * cache_line_bytes;

// By then a tile has two columns and as few rows as it can.
inline constexpr int most_times_shrunk = 4;

// They share a test for NaNs and their constants, and fill the wait for each other's results.
inline constexpr dim rows_converted_together = 4;

struct tile_shape {
  tile_kind kind;
  dim rows;
  dim columns;
  remainder column_rest;
};

inline bool has_masks(const kernel_family& family) { return family.target >= isa::avx512; }

// It only moves whole bytes from a plain matrix into 32-bit groups. Its tiles are so short that
// loops and branches show, and so small that a kernel can afford many copies of them.
bool is_light(const kernel_family& family);

// Whether a 4-bit source whose block starts on a byte, with even strides, does so in every tile.
bool keeps_to_bytes(const kernel_family& family);

tile_shape tile_for(const kernel_family& family, route taken);

}  // namespace tilepack::plan

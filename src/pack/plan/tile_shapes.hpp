// Which tile serves a key, and how many rows and columns it takes.
#pragma once

#include "src/core/cache_lines.hpp"
#include "src/pack/plan/pack_plan.hpp"

namespace tilepack::packing {

// What is fetched of each gathered row ahead of its tiles. The hardware's prefetcher goes on from
// it.
inline constexpr dim fetched_row_bytes = 2 * cache_line_bytes;

// The limit of `kernel_key::times_shrunk`. By then a tile has two columns and its fewest rows.
inline constexpr int most_times_shrunk = 4;

// These rows share their constants and a test for NaNs, and hide each other's latencies.
inline constexpr dim rows_converted_together = 4;

struct tile_shape {
  tile_kind kind;
  dim rows;
  dim columns;
  remainder column_rest;
};

inline bool has_masks(const kernel_key& key) { return key.target >= isa::avx512; }

// A copy-only key only moves whole bytes from a plain matrix into 32-bit groups. Its tiles are so
// short that loops and branches show, and so small that a kernel can afford many copies of them.
// Every other key is converting.
bool is_copy_only(const kernel_key& key);

// Whether every tile of a 4-bit source starts on a byte, given that its block does and that its
// strides are even.
bool keeps_to_bytes(const kernel_key& key);

tile_shape tile_for(const kernel_key& key, route taken);

}  // namespace tilepack::packing

// Which tile serves a key, and how many rows and columns it takes.
#pragma once

#include "src/core/cache_lines.hpp"
#include "src/pack/plan/pack_plan.hpp"

namespace tilepack::packing {

// What is fetched of each gathered row ahead of its tiles. The hardware's prefetcher goes on from
// it.
inline constexpr dim fetched_row_bytes = 2 * cache_line_bytes;

// What a level that stages may put on the stack, and the packed rows that then fit at any width.
inline constexpr dim most_staged_bytes = 4096;
inline constexpr dim most_ordered_groups = 16;

// Lines a multiple of 4 KiB apart share one set of the L1 cache, and the smallest has this many
// ways.
inline constexpr dim most_lines_in_set = 8;

// These rows share their constants and a test for NaNs, and hide each other's latencies.
inline constexpr dim rows_converted_together = 4;

struct tile_shape {
  tile_kind kind;
  dim rows;
  dim columns;
  remainder column_rest;
};

inline bool has_masks(const kernel_key& key) { return key.target >= isa::avx512; }

inline bool has_stages(const kernel_key& key) {
  return key.has(role::sums) || key.converts != conversion::none;
}

// Into 8-bit floats or 4 bits, which about doubles a tile.
inline bool has_long_encoder(const kernel_key& key) {
  const buffer_form& dst = key.destination();
  return goes_through_f32(key.converts) && dst.bits() <= (row_of(dst.type).is_integer() ? 4 : 8);
}

// A copy-only key only moves whole bytes from a plain matrix into 32-bit groups. Its tiles are so
// short that loops and branches show, and so small that a kernel can afford many copies of them.
// Every other key is converting.
bool is_copy_only(const kernel_key& key);

tile_shape tile_for(const kernel_key& key, route taken);

// A pass that takes any extents repeats its tile for a dozen tails, so a long tile is made smaller.
tile_shape for_any_tails(const kernel_key& key, tile_shape tile);

}  // namespace tilepack::packing

// The unit of a kernel's work. Generated code reads these fields.
#pragma once

#include <array>
#include <cstddef>

#include "src/pack/plan/kernel_key.hpp"

namespace tilepack::packing {

// Where a block starts in one buffer, and the strides from one line, panel and band to the next. In
// the buffer's address units. A stride that a block never takes is 0, as it could overflow.
struct buffer_walk {
  dim offset;
  dim line;
  dim panel;
  dim band;
};

// For the walk of a 4-bit source, which counts nibbles.
inline bool starts_on_bytes(const buffer_walk& walk) {
  return (walk.offset | walk.line | walk.panel | walk.band) % 2 == 0;
}
inline buffer_walk in_bytes(const buffer_walk& nibbles) {
  return {nibbles.offset / 2, nibbles.line / 2, nibbles.panel / 2, nibbles.band / 2};
}

// Of an `n_by_k` source whose block starts in the middle of a panel's row. The columns past the
// panel's last are its first ones again, one group on, as in a destination with dense rows.
struct column_wrap {
  dim from_address;
  dim by_bytes;
};

// The same rows and columns of one or more panels, in one or more bands: rows that share their
// scales (see `kernel_key::band_rows`). Every buffer is linear along each of those four axes,
// unless it wraps. Only the walks of the key's buffers are filled in.
struct block {
  dim bands;
  dim panels;
  dim rows;
  dim columns;
  for_each_role<buffer_walk> walks;
  column_wrap wrap;  // only for a pass that `wraps()`
};

// For a destination in 32-bit groups.
inline bool has_dense_rows(const block& part) {
  return part.walks[role::destination].line == part.columns * group_bytes;
}

// The ways through a kernel. Generated code compares these as 64-bit numbers.
enum class route : dim {
  direct,              // any block that starts on a group
  one_column,          // whole groups of one `n_by_k` column, as when a token is appended
  whole_panels,        // dense rows of `general_kernel::width`
  blocked,             // whole tiles, in an order that suits the caches
  aliased,             // the same, for a source whose lines share one set of the L1 cache
  staged,              // the same through the stack, for a wide panel whose rows share a set or two
  streamed,            // whole tiles, in whole lines that bypass the caches
  streamed_unaligned,  // the same, for dense rows that do not start on a line
  within_group,        // some of the rows of one group
  zeros,               // padding: nothing is read
  zeros_within_group,  // padding that shares its group
  end_of_queue,
};

constexpr bool streams(route taken) {
  return taken == route::streamed || taken == route::streamed_unaligned;
}
constexpr bool is_for_large_blocks(route taken) {
  return taken == route::blocked || taken == route::aliased || taken == route::staged ||
         streams(taken);
}
constexpr bool takes_whole_tiles(route taken) {
  return taken == route::whole_panels || is_for_large_blocks(taken);
}
constexpr bool writes_zeros(route taken) {
  return taken == route::zeros || taken == route::zeros_within_group;
}
constexpr bool is_within_group(route taken) {
  return taken == route::within_group || taken == route::zeros_within_group;
}

struct queued_block {
  route taken;
  block extent;
};

// What a kernel's third argument points to.
struct kernel_call {
  static constexpr std::size_t most_blocks = 8;

  std::array<const void*, role::count - role::sums> operands;
  std::array<queued_block, most_blocks + 1> queue;  // for a kernel that takes blocks
};

}  // namespace tilepack::packing

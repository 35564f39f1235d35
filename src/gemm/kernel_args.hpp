// The argument blocks of the generated multiply kernels. Generated code reads these fields.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "src/gemm/plan.hpp"

namespace tilepack::multiplying {

// A run of K. A step is one group, or for AMX one tile's depth.
struct k_run {
  dim steps;
  const std::byte* a;
  dim a_line_bytes;
  std::array<const std::byte*, most_strips> b;
  dim b_line_bytes;
};

// A vector microkernel prefetches once in this many steps.
inline constexpr int steps_per_iteration = 4;

// With few rows a tile waits for memory, and no other tile shares the prefetching with it. So it
// prefetches within its own strips, a line for each that it reads.
constexpr bool streams_b(dim rows) { return rows <= 3; }

// How far ahead a stream is prefetched. Hardware prefetchers stop at the end of each page.
inline constexpr std::size_t stream_ahead_bytes = 512;

// Runs of bytes at any addresses, of which each iteration prefetches one step.
struct prefetch_walk {
  std::uintptr_t first;
  dim step_bytes;
  dim run_bytes;
  dim gap_bytes;  // from the end of a run to the start of the next
};

// One tile of 32-bit sums over the body of a block of K, and then its zero-padded tail.
struct tile_call {
  std::array<k_run, 2> runs;
  std::byte* sums;
  dim sums_line_bytes;
  dim accumulates;                  // if not 0, the sums start from what is there
  dim last_strip_mask;              // AVX-512: a bit for each of its columns
  const std::int32_t* row_offsets;  // added to each row, if the family flips B
  prefetch_walk prefetch;           // of later B
};

// The rows or columns of a plain B that are read side by side for a single row of A.
inline constexpr int lines_at_once = most_strips;

// Adds rows of a plain B, each times its element of A, to a row of sums.
struct row_adds_call {
  std::array<const std::byte*, lines_at_once> b;
  std::array<std::uint32_t, lines_at_once> a_bits;
  std::byte* sums;
  dim columns;
};

// The roles of the eight tiles: 2 x 2 of sums, and the two halves of A and of B that feed them.
constexpr int sums_tile(int row_half, int strip) { return 2 * row_half + strip; }
constexpr int a_tile(int row_half) { return 4 + row_half; }
constexpr int b_tile(int strip) { return 6 + strip; }

// A block of sums on its way to C. Arrays start at the block's first row or column.
struct output_call {
  dim rows;
  dim columns;
  const std::byte* sums;
  dim sums_line_bytes;
  std::byte* c;
  dim c_line_bytes;
  const std::int32_t* row_sums;  // of A less its zero point
  const void* column_sums;
  const void* b_zero_points;
  const void* bias;
  const void* multipliers;
  const void* shifts;
  const void* scales;
  std::int32_t a_zero_point;
  std::int32_t c_zero_point;
  std::uint32_t least_bits;  // a float for a float C; else an integer, less `c_zero_point`
  std::uint32_t most_bits;
};

}  // namespace tilepack::multiplying

// The argument blocks of a product's kernels, which only read them. Their fields have no defaults,
// so that a small product pays only for those that its kernel looks at.
#pragma once

#include <cstddef>
#include <cstdint>

#include "src/gemm/kernel_plan.hpp"

namespace tilepack::multiplying {

// Where row 0 or column 0 of an array would be. The array may only start further on.
using origin = std::uintptr_t;

inline origin origin_of(const void* array, dim missing_bytes = 0) {
  return reinterpret_cast<origin>(array) - static_cast<origin>(missing_bytes);
}

// Runs of bytes at equal distances, along which a kernel prefetches as it goes.
struct prefetch_walk {
  origin first;
  dim step_bytes;
  dim run_bytes;
  dim gap_bytes;  // from the end of a run to the start of the next
};

struct kernel_args {
  const gemm_term* terms;  // one or more
  const gemm_term* terms_end;
  origin c;

  // The rest, down to the operands, is for a kernel that `takes_partials`.
  block shape;
  dim first_row;
  dim first_column;
  dim first_panel_column;  // the same, within its panel
  dim a_offset_bytes;      // from each term's A to the first K of row 0
  dim b_offset_bytes;      // from each term's B to the first K of the first column's panel

  origin partials;  // accumulators between calls
  dim partials_ld_bytes;
  dim adds_partials;   // 1 if they hold earlier parts of K
  dim keeps_partials;  // 1 if more is to come, and the epilogue does not run

  prefetch_walk prefetch;

  dim scales_offset_bytes;       // from B to the first group's record in the first panel
  dim zero_points_offset_bytes;  // within a record
  dim record_bytes;
  dim first_group_rows;  // that are left of that group
  origin a_records;      // a row of `a_record` for each segment
  dim a_records_ld_bytes;

  origin row_offsets;  // that make up for `flips_b`
  origin row_sums;     // of A less its zero point
  origin column_sums;
  origin row_zero_points;
  origin b_zero_points;
  origin bias;
  origin multipliers;
  origin shifts;
  origin scales;
  origin row_scales;
  origin second;
  dim second_ld_bytes;
  std::int32_t a_zero_point;
  std::int32_t c_zero_point;
  std::uint32_t least_bits;  // a float for a float C; else an integer, less `c_zero_point`
  std::uint32_t most_bits;
};

struct a_copy_args {
  const std::byte* from;
  dim from_ld_bytes;
  std::byte* to;
  dim to_ld_bytes;
  dim rows;  // 1 or more, as are the chunks
  dim chunks;
  std::byte* sums;  // the first row's, or its first record
  dim records_ld_bytes;
};

// Like a packing kernel, each takes its argument block third.
inline void call_kernel(const void* code, const void* args) {
  using kernel = void (*)(const void*, void*, const void*) noexcept;
  reinterpret_cast<kernel>(const_cast<void*>(code))(nullptr, nullptr, args);
}

}  // namespace tilepack::multiplying

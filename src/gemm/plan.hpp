// How a multiplication is blocked, and what its microkernels do, as plain data.
#pragma once

#include <algorithm>

#include <tilepack/options.hpp>

#include "src/core/cache_lines.hpp"
#include "src/cpu/host.hpp"
#include "src/gemm/product.hpp"

namespace tilepack::multiplying {

// B is walked in strips of this many columns: one cache line of each row of groups.
inline constexpr dim strip_columns = word_line_columns;
inline constexpr dim most_strips = 4;  // of one tile
inline constexpr dim amx_tile_rows = 16;

// AMX multiplies 16 groups in a step, and every block of K but the last is whole steps.
inline constexpr dim block_groups_multiple = 16;

enum class dot_method {
  fma,      // f32
  widened,  // the even and then the odd elements of each group, at twice their width
  vector,   // vdpbf16ps or vpdpbusd
  tiles,    // AMX
};

// What decides a set of microkernels. Many descriptors share each.
struct microkernel_family {
  isa target;
  data_type a_type;
  data_type b_type;
  dot_method method;
  dim tile_rows;    // the most that one call computes
  dim tile_strips;  // beside that many rows

  bool is_integer() const { return a_type == data_type::s8 || a_type == data_type::u8; }
  bool has_masks() const { return target >= isa::avx512; }

  // The bytes that a kernel reads for each byte of A.
  int a_growth() const { return method == dot_method::widened ? 2 : 1; }

  // vpdpbusd needs one signed and one unsigned input. With equal signs it gets B's sign bit
  // flipped, which moves B by 128, and each row's sum of A makes up for that.
  bool flips_b() const { return method == dot_method::vector && is_integer() && a_type == b_type; }

  // One microkernel serves this many row counts: AMX takes them from its configuration.
  dim rows_per_kernel() const { return method == dot_method::tiles ? amx_tile_rows : 1; }

  // Fewer rows leave registers for more strips, and several streams are faster than one.
  dim strips_beside(dim rows) const {
    if (has_masks() || rows >= tile_rows) return tile_strips;
    return std::min(tile_rows / rows, most_strips);
  }

  bool operator==(const microkernel_family&) const = default;
};

// Offsets in bytes from the scratch's first whole cache line.
struct scratch_layout {
  dim a_copy;              // a block of A, if it is widened or worth copying
  dim a_tail;              // the last, partial step of each row of A, padded with zeros
  dim b_tail;              // a short strip or a partial step of B, likewise
  dim b_packed;            // the part of a plain B that was just packed
  dim c_edge;              // sums that a kernel stores whole although C has room for only some
  dim row_sums;            // of A, for the zero points of B
  dim row_offsets;         // what makes up for `flips_b`
  dim sums;                // a block that waits for the output stage
  dim column_sums;         // of a plain B, over the block of sums
  dim packed_column_sums;  // of the part just packed
  dim total_bytes;
};

struct gemm_plan {
  microkernel_family family;
  dim block_rows;         // of A, which stay in the caches
  dim block_groups;       // of K, so that a tile's B stays in the L2 cache
  dim wide_panel_groups;  // no more than those, for a packed B whose lines are long
  dim stage_columns;      // whose sums wait in the scratch for the output stage
  dim packed_columns;     // of a plain B that are packed at a time
  scratch_layout scratch;
};

// `ceiling` is a level that the CPU has and may use.
isa multiply_isa(data_type a_type, isa ceiling, const cpu::description& cpu);
microkernel_family family_for(data_type a_type, data_type b_type, isa target);
gemm_plan plan_gemm(const valid_product& valid, isa target, const cpu::description& cpu);

// The depth of a block of K, for a packed B with this `ld`.
dim block_groups_for(const gemm_plan& plan, dim packed_ld);

// From one row to the next of a copy of A that holds `bytes` of each.
dim a_copy_line_bytes(const microkernel_family& family, dim bytes);

// The rows of the next tile, when `rows_left` of a block remain.
inline dim next_tile_rows(const microkernel_family& family, dim rows_left) {
  if (rows_left <= family.tile_rows) return rows_left;
  // With under eight vectors of sums an FMA waits for the last, so two tiles share the remainder.
  const bool shares = !family.has_masks() && rows_left < 2 * family.tile_rows;
  return shares ? (rows_left + 1) / 2 : family.tile_rows;
}

// Whether a block of A is worth copying although the kernels could read it in place.
bool copy_pays(dim a_line_bytes, dim columns);

}  // namespace tilepack::multiplying

// All that the generators of a product are told, as plain data.
#pragma once

#include <algorithm>
#include <cstdint>

#include <tilepack/options.hpp>

#include "src/core/cache_lines.hpp"
#include "src/gemm/epilogue_steps.hpp"

namespace tilepack::multiplying {

inline constexpr int amx_tile_rows = 16;

// Of a tile whose vectors run along K.
inline constexpr int inner_columns = 4;

enum class dot_method : std::uint8_t {
  fma,         // f32, into which any float or code is decoded
  bf16_pairs,  // vdpbf16ps
  word_pairs,  // vpmaddwd: the even bytes of a group, and then the odd ones
  byte_pairs,  // vpmaddubsw, for 4-bit weights: 32 rows of them add up in 16 bits
  byte_quads,  // vpdpbusd
  tiles,       // AMX
};

enum class b_order : std::uint8_t {
  groups,   // packed
  rows,     // plain, K x N
  columns,  // plain, N x K: the vectors run along K
};

enum class prefetching : std::uint8_t {
  none,
  streams,  // each line of a panel that is read asks for a later one
  walk,     // the tiles share the asking for what comes after their block
};

// The extents and strides of one call of a kernel. In a plan they may be `at_run_time`.
struct block {
  dim m;
  dim n;
  dim k;
  dim lda_bytes;
  dim ldb_bytes;  // from a row of groups to the next, or as a plain B's `ld`
  dim ldc_bytes;
  dim panel_width;  // 0 for a single panel
  dim panel_stride_bytes;

  bool operator==(const block&) const = default;
};

// For a B with scales. K runs in segments, after each of which the accumulators are scaled and
// added to totals.
struct segment_plan {
  dim rows = 0;        // 0 without scales
  dim group_rows = 0;  // of B's scales: a multiple of that, or 0 for a whole column
  data_type scale_type = data_type::implied;
  bool zero_points = false;
  bool a_is_quantized = false;

  bool operator==(const segment_plan&) const = default;
  bool has_a_records() const { return zero_points || a_is_quantized; }
};

// What a copy of A holds for each segment of each row.
struct a_record {
  std::uint32_t sum;  // negated, in the form of `a_copy_plan::sums`
  float scale;
};

struct kernel_plan {
  isa level;
  dot_method method;
  b_order order;
  data_type a_type;  // as the kernel finds it
  bool a_in_words;   // bytes that are already widened for `word_pairs`
  data_type b_type;
  int mr;       // the most rows of a tile,
  int vectors;  // beside this many vectors of columns
  bool is_one_tile_high;
  dim pointer_columns;  // that lie side by side in B, wherever a tile starts
  int unroll;           // steps of K
  prefetching prefetch;
  bool takes_partials;  // K comes in several calls
  bool may_chain;       // small tiles may add up their steps in turns
  block fixed;
  segment_plan segments;
  epilogue_steps epilogue;

  bool operator==(const kernel_plan&) const = default;

  bool has_masks() const { return level >= isa::avx512; }
  int lanes() const { return has_masks() ? 16 : 8; }
  dim nr() const { return dim{vectors} * lanes(); }
  bool has_scales() const { return segments.rows != 0; }
  bool has_integer_dots() const { return is_byte_integer(a_type); }
  int a_element_bytes() const { return a_in_words ? 2 : row_of(a_type).bits / 8; }

  // The rows of B that one load of its columns holds.
  int k_group() const { return order == b_order::groups ? 32 / row_of(b_type).bits : 1; }

  // The rows of K in one step.
  int step_rows() const {
    if (method != dot_method::tiles) return k_group();
    return static_cast<int>(cache_line_bytes) / a_element_bytes();
  }

  // Whether a last, partial group is multiplied whole, by an A that its copy pads with zeros. That
  // needs a B without NaNs.
  bool pads_a() const {
    return order == b_order::groups &&
           (row_of(b_type).is_integer() || row_of(b_type).code == encoding::finite);
  }

  // Whether decoding B, or the dot product, takes one more register for a moment.
  bool needs_temporary() const {
    if (method == dot_method::word_pairs || method == dot_method::byte_pairs) return true;
    return order == b_order::groups && !row_of(b_type).is_integer() && b_type != data_type::f32 &&
           b_type != data_type::bf16;
  }

  // A walk asks for two lines at a time, this many times an iteration: as many as are read, or for
  // a packed B that several tiles read, half.
  int prefetch_pairs() const {
    const dim step_bytes = order == b_order::columns
                               ? dim{inner_columns} * lanes() * row_of(b_type).bits / 8
                               : step_rows() * nr() * row_of(b_type).bits / 8;
    const dim lines = unroll * step_bytes / cache_line_bytes;
    return static_cast<int>(
        std::max<dim>(lines / (is_one_tile_high || order == b_order::columns ? 2 : 4), 1));
  }

  // vpdpbusd needs one signed and one unsigned input. With equal signs it gets B's sign bit
  // flipped, which moves B by 128, and each row's sum of A makes up for that.
  bool flips_b() const {
    return method == dot_method::byte_quads && !has_scales() && a_type == b_type;
  }

  // What is added to B's integers, once MXFP4's are doubled, to make them unsigned for a
  // quantized A. vpmaddwd takes either sign.
  int b_offset() const {
    if (!segments.a_is_quantized || method == dot_method::word_pairs) return 0;
    return b_type == data_type::f4_e2m1 ? 12 : static_cast<int>(-row_of(b_type).least());
  }

  bool flips_signs() const { return flips_b() || (b_offset() != 0 && row_of(b_type).is_integer()); }

  // The old C is then the first term of the sum, and no step of the epilogue.
  bool starts_from_c() const {
    return !takes_partials && epilogue.accumulate && epilogue.is_bare() &&
           order != b_order::columns;
  }

  // Integer dot products and vdpbf16ps neither read MXCSR nor raise its flags.
  bool needs_float_modes() const {
    return !epilogue.is_bare() ||
           (!has_integer_dots() && (method != dot_method::bf16_pairs || may_chain));
  }

  // Only with a C that is not the accumulators themselves.
  bool has_epilogue() const { return !epilogue.is_bare() || flips_b() || !takes_partials; }
};

// How a block of A is copied into the scratch.
struct a_copy_plan {
  enum class form : std::uint8_t {
    as_given,
    f32,
    words,       // each four bytes as 16-bit numbers: the even two, and then the odd two
    even_first,  // each eight bytes in the order of a group's low and then high nibbles
  };
  enum class sum_form : std::uint8_t {
    none,
    of_rows,  // of bytes, added to an array
    f32,      // and the rest: of each segment, in its record
    s32,
    s16_pair,  // of the first two bytes of each four, and of the last two
  };

  data_type a_type;
  form to = form::as_given;
  sum_form sums = sum_form::none;
  int sum_factor = 1;
  dim chunk = 32;          // the elements of a row that are copied at a time; zeros fill the last
  dim segment_rows = 0;    // that share a record
  bool quantizes = false;  // each chunk, to s8
  bool halves_scales = false;

  bool operator==(const a_copy_plan&) const = default;

  dim copied_element_bytes() const {
    if (to == form::f32) return sizeof(float);
    if (to == form::words) return 2;
    return quantizes ? 1 : element_bytes(a_type);
  }
};

}  // namespace tilepack::multiplying

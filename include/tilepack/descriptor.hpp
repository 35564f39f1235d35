// The values that describe a transform, and the arithmetic on them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <tilepack/export.hpp>

namespace tilepack {
inline namespace v1 {

/// An extent, stride or index, in elements unless its name says otherwise.
using dim = std::int64_t;

/// For a stride: dense. For other fields: the default that the field's comment gives.
inline constexpr dim automatic = -1;

/// For `k`, `n`, `src.ld`, `dst.ld` or `dst.panel_stride`: the value comes with each call.
inline constexpr dim at_run_time = -2;

/// Element types: `s` is a signed integer, `u` an unsigned one, and `eXmY` a float with X exponent
/// and Y mantissa bits. `f8_e4m3` is the "fn" form, which has no infinity. `f8_e8m0` is a power of
/// two, for scales.
enum class data_type {
  /// The type of a layout that names none. A transform's `src` is then f32, its `dst` has the type
  /// of its `src`, and a product's B that of A.
  implied = -1,
  f32,
  f16,
  bf16,
  f8_e4m3,
  f8_e5m2,
  s32,
  s8,
  u8,
  s4,
  u4,
  f4_e2m1,
  f8_e8m0,
};

/// How the logical K x N matrix lies in the source.
enum class source_order {
  k_by_n,  ///< K rows of N values.
  n_by_k,  ///< N rows of K values, as in a Linear weight.
};

/// What becomes of the columns that the last panel lacks.
enum class column_tail {
  untouched,    ///< They keep their place and are not written.
  zero_filled,  ///< They are written as zero bits.
  narrowed,     ///< They take no room: the last panel's `ld` is N % `panel_width`.
};

/// Which half of a byte holds the 4-bit element with the even offset.
enum class nibble_order { low_first, high_first };

/// How much room the last block of K takes, if it has fewer rows than the others.
enum class block_tail {
  shortened,    ///< Its panels move up by the rows that they lack.
  full_stride,  ///< Its panels lie as in every other block.
};

/// Where column sums go. In the destination they are 4 bytes a column, in column order, and a
/// `zero_filled` column has a sum of zero.
enum class sums_place {
  own_array,         ///< To `transform_args::column_sums`.
  after_each_panel,  ///< To the last 4 * W bytes of `panel_stride`, or after a narrowed panel.
  before_data,       ///< To the start of the destination. The panels follow the last sum.
};

/// The type of the numbers that name gathered rows. With `none`, nothing is gathered.
enum class index_type { none, s32, s64 };

/// What a transform reads and what it writes.
enum class transform_kind {
  pack,    ///< Reads the plain matrix `src`, and writes the packed one `dst`.
  unpack,  ///< The inverse: reads the matrix that `dst` describes, and writes the plain one.
  convert_packed,  ///< Reads `src.type` elements that already lie at the offsets of `dst`.
  /// Unpacks chosen columns of a `dst` with scales, as for a tied embedding: row i of an `n_by_k`
  /// plain matrix becomes column `indices[i]`. `gather` is their type, `n` their number, and
  /// `source_rows` the packed matrix's N.
  look_up,
};

/// How another library stores quantized weights. <tilepack/presets.hpp> describes each.
enum class source_format {
  plain,
  gguf,                ///< Blocks of Q4_0, Q8_0 or MXFP4, each with its scale.
  gptq,                ///< Words of rows, and zero points less one. `indices` is its `g_idx`.
  gptq_v2,             ///< The same with zero points as they are.
  awq,                 ///< Words of shuffled columns.
  compressed_tensors,  ///< Its "pack-quantized" words.
};

/// A plain matrix.
struct source_layout {
  data_type type = data_type::implied;
  source_order order = source_order::k_by_n;
  /// Elements from one stored row to the next: at least a row, unless there is only one.
  dim ld = automatic;
  nibble_order nibbles = nibble_order::low_first;  ///< For 4-bit types only.
  source_format format = source_format::plain;  ///< Any other is packed into a `dst` with scales.
};

/// The scales that a packed matrix carries. An element q stands for (q - zero point) * scale. Each
/// column has one scale, and perhaps one zero point, for each `k` rows. The last group may be
/// short.
///
/// Each panel ends with a record for each group, the first one last: record i starts
/// (i + 1) records before the end of `panel_stride`. It holds `ld` scales and then, with
/// `zero_points`, `ld` bytes: s8 for signed elements and u8 for unsigned ones.
struct group_scales {
  dim k = 32;                       ///< A multiple of 32. Automatic: the whole column.
  data_type type = data_type::f16;  ///< f32, f16, bf16 or f8_e8m0.
  bool zero_points = false;         ///< For integer elements only.
};

/// A packed matrix. With g = `k_group` and W = `panel_width`, element (k, n) is at
///
///     (n / W) * panel_stride + (k / g) * ld * g + (n % W) * g + k % g
///
/// With a `k_block`, each block of that many rows is such a matrix, `k_block_stride` after the
/// one before. With a `column_interleave` of H, a panel's columns are cut into H runs of R = W / H,
/// which take turns: column j = n % W stands in place (j % R) * H + j / R.
struct packed_layout {
  data_type type = data_type::implied;
  dim k_group = automatic;      ///< 1, 2, 4, 8 or 16. Automatic: what fills 32 bits.
  dim panel_width = automatic;  ///< Columns in a panel. Automatic: N.
  dim ld = automatic;           ///< Columns from one packed row to the next. Automatic: W.
  /// Elements from one panel to the next, which may not overlap it. Automatic: (`k_block` or
  /// rounded K) * `ld`, and room for sums after each panel. With `scales`, their room too, up to
  /// a multiple of 64 bytes.
  dim panel_stride = automatic;
  dim k_align = automatic;  ///< K is padded with zeros to a multiple of this. Automatic: g.
  column_tail tail = column_tail::untouched;
  dim k_block = automatic;  ///< Rows in a block, a multiple of `k_align`. Automatic: no blocks.
  block_tail last_block = block_tail::shortened;
  dim k_block_stride = automatic;  ///< Elements. Automatic: to the end of a block's last panel.
  dim column_interleave = 1;       ///< A divisor of W, up to 1024.
  nibble_order nibbles = nibble_order::low_first;  ///< For 4-bit types only.
  sums_place sums_at = sums_place::own_array;  ///< Any other place takes room among the elements.
  /// For a 4- or 8-bit type in 32-bit groups, without blocks, interleaving, sums or a narrowed
  /// tail.
  std::optional<group_scales> scales = std::nullopt;
};

/// An array of scales or of zero points: one value for each block of `k` x `n` elements. It is a
/// plain matrix of ceil(K / k) x ceil(N / n) values, in the source's order unless `transposed`.
struct block_values {
  /// f32, f16 or bf16. Scales may also be f8_e8m0 or f8_e4m3, and zero points any integer type.
  data_type type = data_type::f32;
  dim k = automatic;        ///< Rows that share a value. Automatic: all.
  dim n = automatic;        ///< Columns that share a value. Automatic: all.
  bool transposed = false;  ///< Not with `gather`.
  dim ld = automatic;       ///< Values from one stored row of the array to the next.
};

/// Packing a K x N matrix from `src` into `dst`, converting it if their types differ.
struct transform_desc {
  dim k = 0;  ///< Rows: the axis that a product sums over. 0 or more, or `at_run_time`.
  dim n = 0;  ///< Columns, likewise.
  source_layout src{data_type::f32};  ///< The plain matrix, even if `kind` is `unpack`.
  packed_layout dst{};                ///< The packed one.

  /// If `dst.type` is s8 or u8: also sum each packed column, and multiply it by `sums_factor`.
  bool column_sums = false;
  std::int32_t sums_factor = 1;
  /// A place for `resolve()` to record in the layout. `dst.sums_at` is where a transform puts them.
  sums_place sums_at = sums_place::own_array;

  /// From f32, f16 or bf16 to a narrower type than those, x becomes x / scale, saturated; an
  /// integer is first rounded and gains the zero point. Otherwise x becomes (x - zero point) *
  /// scale. With `dst.scales` they are stored there, and a quantized source keeps its elements;
  /// a source of floats may leave them out, and they are then found.
  std::optional<block_values> scales = std::nullopt;
  std::optional<block_values> zero_points = std::nullopt;

  /// Stored row i of the plain matrix is row `transform_args::indices[i]` of its buffer. Scales
  /// and zero points go by the row in the buffer.
  index_type gather = index_type::none;

  transform_kind kind = transform_kind::pack;
};

/// One call's values for the fields that are `at_run_time`. Leave the others alone.
/// An extent must be given; a stride may stay `automatic`, and is then dense.
struct run_time_shape {
  dim k = automatic;
  dim n = automatic;
  dim src_ld = automatic;        ///< For `src.ld`, in elements.
  dim dst_ld = automatic;        ///< For `dst.ld`, in columns.
  dim panel_stride = automatic;  ///< For `dst.panel_stride`, in elements.
};

/// Rows [`k_begin`, `k_end`) of columns [`n_begin`, `n_end`). An automatic end is the matrix's.
/// It may begin and end anywhere, except in the middle of a byte or scale group that it writes.
struct matrix_window {
  dim k_begin = 0;
  dim k_end = automatic;
  dim n_begin = 0;
  dim n_end = automatic;
};

/// Field by field: `automatic` does not equal the value that it stands for. In a whole descriptor,
/// an implied type does.
TILEPACK_API bool operator==(const source_layout& a, const source_layout& b) noexcept;
TILEPACK_API bool operator==(const group_scales& a, const group_scales& b) noexcept;
TILEPACK_API bool operator==(const packed_layout& a, const packed_layout& b) noexcept;
TILEPACK_API bool operator==(const block_values& a, const block_values& b) noexcept;
TILEPACK_API bool operator==(const transform_desc& a, const transform_desc& b) noexcept;
inline bool operator!=(const source_layout& a, const source_layout& b) noexcept {
  return !(a == b);
}
inline bool operator!=(const group_scales& a, const group_scales& b) noexcept { return !(a == b); }
inline bool operator!=(const packed_layout& a, const packed_layout& b) noexcept {
  return !(a == b);
}
inline bool operator!=(const block_values& a, const block_values& b) noexcept { return !(a == b); }
inline bool operator!=(const transform_desc& a, const transform_desc& b) noexcept {
  return !(a == b);
}

/// The width of one element. Throws `error` for a value outside the enum.
TILEPACK_API int element_bits(data_type type);

/// `desc.dst` with its type, the place of its sums and every automatic field filled in. A field
/// that follows from an `at_run_time` value stays automatic. Throws `error` if `desc` is invalid.
TILEPACK_API packed_layout resolve(const transform_desc& desc);

/// `desc` with its `at_run_time` fields taken from `shape`. Throws `error` if an extent is
/// missing, if `shape` contradicts a fixed field, or if the result is invalid.
TILEPACK_API transform_desc with_shape(const transform_desc& desc, const run_time_shape& shape);

/// The descriptor that undoes `desc`: `unpack` for `pack` and the other way round. Throws `error`
/// if `desc` is invalid, or loses information, as rounding, scales and zero points do; for
/// `convert_packed`; and if unpacking would write half a byte, as 4-bit rows of odd length need.
/// With `dst.scales` it gives the real values: in `src.type` if that is f32, f16 or bf16, and else
/// in dense rows of f32.
TILEPACK_API transform_desc inverse(const transform_desc& desc);

/// Where element (k, n) lies in the packed matrix, in elements. Throws `error` if `desc` is
/// invalid or has `at_run_time` fields, or if the element is outside the matrix.
TILEPACK_API dim element_offset(const transform_desc& desc, dim k, dim n);

}  // namespace v1
}  // namespace tilepack

/// Equal descriptors hash alike. The value may differ between releases, so do not store it.
template <>
struct std::hash<tilepack::transform_desc> {
  TILEPACK_API std::size_t operator()(const tilepack::transform_desc& desc) const noexcept;
};

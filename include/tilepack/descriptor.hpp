// The values that describe a transform, and the arithmetic on them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <tilepack/export.hpp>

namespace tilepack {
inline namespace v1 {

/// An extent, stride or index, in elements unless its name says otherwise.
using dim = std::int64_t;

/// For a stride: dense. For other fields: the default that the field's comment gives.
inline constexpr dim automatic = -1;

/// For `k`, `n`, `src.ld`, `dst.ld` or `dst.panel_stride`: the value comes with each call.
inline constexpr dim at_run_time = -2;

/// Element types. `f8_e4m3` is the "fn" form, which has no infinity.
enum class data_type { f32, f16, bf16, f8_e4m3, f8_e5m2, s32, s8, u8, s4, u4, f4_e2m1, f8_e8m0 };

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

/// A plain matrix.
struct source_layout {
  data_type type{};
  source_order order = source_order::k_by_n;
  dim ld = automatic;  ///< Elements from one stored row to the next.
};

/// A packed matrix. With g = `k_group` and W = `panel_width`, element (k, n) is at
///
///     (n / W) * panel_stride + (k / g) * ld * g + (n % W) * g + k % g
struct packed_layout {
  data_type type{};
  dim k_group = automatic;       ///< K values side by side. Automatic: what fills 32 bits.
  dim panel_width = automatic;   ///< Columns in a panel. Automatic: N.
  dim ld = automatic;            ///< Columns from one packed row to the next. Automatic: W.
  dim panel_stride = automatic;  ///< Elements from panel to panel. Automatic: rounded K * `ld`.
  dim k_align = automatic;       ///< K is padded with zeros to a multiple of this. Automatic: g.
  column_tail tail = column_tail::untouched;
};

/// Packing a K x N matrix from `src` into `dst`.
struct transform_desc {
  dim k = 0;
  dim n = 0;
  source_layout src;
  packed_layout dst;
  bool column_sums = false;  ///< For s8 and u8: also sum each column. See `transform_args`.
};

/// One call's values for the fields that are `at_run_time`. Leave the others alone.
/// An extent must be given; a stride may stay `automatic`, and is then dense.
struct run_time_shape {
  dim k = automatic;
  dim n = automatic;
  dim src_ld = automatic;
  dim dst_ld = automatic;
  dim panel_stride = automatic;
};

/// Rows [`k_begin`, `k_end`) of columns [`n_begin`, `n_end`). An automatic end is the matrix's.
/// Rows begin and end on a multiple of `k_group`, or at K. Columns are free.
struct matrix_window {
  dim k_begin = 0;
  dim k_end = automatic;
  dim n_begin = 0;
  dim n_end = automatic;
};

/// Field by field: `automatic` does not equal the value that it stands for.
TILEPACK_API bool operator==(const source_layout& a, const source_layout& b) noexcept;
TILEPACK_API bool operator==(const packed_layout& a, const packed_layout& b) noexcept;
TILEPACK_API bool operator==(const transform_desc& a, const transform_desc& b) noexcept;
inline bool operator!=(const source_layout& a, const source_layout& b) noexcept {
  return !(a == b);
}
inline bool operator!=(const packed_layout& a, const packed_layout& b) noexcept {
  return !(a == b);
}
inline bool operator!=(const transform_desc& a, const transform_desc& b) noexcept {
  return !(a == b);
}

/// The width of one element. Throws `error` for a value outside the enum.
TILEPACK_API int element_bits(data_type type);

/// `desc.dst` with every automatic field filled in. A field that follows from an `at_run_time`
/// value stays automatic. Throws `error` if `desc` is invalid.
TILEPACK_API packed_layout resolve(const transform_desc& desc);

/// `desc` with its `at_run_time` fields taken from `shape`. Throws `error` if an extent is
/// missing, if `shape` contradicts a fixed field, or if the result is invalid.
TILEPACK_API transform_desc with_shape(const transform_desc& desc, const run_time_shape& shape);

/// Where element (k, n) lies in the destination, in elements. Throws `error` if `desc` is
/// invalid or has `at_run_time` fields, or if the element is outside the matrix.
TILEPACK_API dim element_offset(const transform_desc& desc, dim k, dim n);

}  // namespace v1
}  // namespace tilepack

template <>
struct std::hash<tilepack::transform_desc> {
  TILEPACK_API std::size_t operator()(const tilepack::transform_desc& desc) const noexcept;
};

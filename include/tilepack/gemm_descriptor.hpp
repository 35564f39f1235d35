// The values that describe a multiplication and one call of it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <tilepack/descriptor.hpp>
#include <tilepack/threads.hpp>

namespace tilepack {
inline namespace v1 {

/// How many values an operand of the output stage has: 0, 1 or N.
enum class granularity { none, per_tensor, per_column };

/// An `s32` bias is added before scaling, a float one after it. Each has N values.
enum class bias_type { none, s32, f32, bf16, f16 };

/// ReLU is exact. The others are within 2^-21 * |x| of the function, for an input x.
enum class activation_function { none, relu, silu, gelu_erf, gelu_tanh };

/// What a second M x N matrix does to the result: it is a gate, or a residual.
enum class second_matrix { none, multiply, add };
enum class second_elements { as_c, f32, bf16, f16 };

/// Which steps turn a sum into an element of C; their operands come with each call. The order is
/// zero points, `s32` bias, `fixed_point` or scales, float bias, the old C, activation, second
/// matrix, clamp. Zero points, an `s32` bias and `fixed_point` need 8-bit inputs.
struct output_stage {
  bool a_zero_point = false;                      ///< Takes one number off every element of A.
  granularity b_zero_points = granularity::none;  ///< Takes these off the elements of B.
  bias_type bias = bias_type::none;
  granularity fixed_point = granularity::none;  ///< gemmlowp's multiplier and shift, or:
  granularity scales = granularity::none;       ///< a multiplication in f32.
  bool clamp = false;                           ///< To `clamp_min` and `clamp_max`.
  activation_function activation = activation_function::none;
  bool row_scales = false;       ///< Multiplies each row by its own scale, after `scales`.
  bool row_zero_points = false;  ///< Instead of `a_zero_point`: one for each row of A.
  second_matrix second = second_matrix::none;
  second_elements second_type = second_elements::as_c;
};

/// C[M x N] = or += A[M x K] * B, with B packed. A and C are row-major.
/// `m`, `n`, `k`, `lda`, `ldc`, `b.ld` and `b.panel_stride` may be `at_run_time`.
struct gemm_desc {
  dim m = 0;
  dim n = 0;
  dim k = 0;
  /// A and B are one of f32, bf16 and f16, or each s8 or u8. An f32 A also takes a bf16 or f16 B,
  /// and any float A takes a B with `scales`.
  data_type a_type{};
  /// Groups that fill 32 bits, in panels whose width is a multiple of 16 or covers N, without
  /// `k_block` or `column_interleave`.
  packed_layout b;
  data_type c_type{};       ///< f32, bf16, f16, s8 or u8; for 8-bit inputs also s32.
  dim lda = automatic;      ///< Elements from one row of A to the next. Automatic: K.
  dim ldc = automatic;      ///< Elements from one row of C to the next. Automatic: N.
  bool accumulate = false;  ///< Adds the old C, after scaling and before clamping. Not for 8-bit C.
  output_stage output{};
  /// For a B of integers or MXFP4 with `scales`: rounds each group of a row of A to 8 bits, so
  /// that integer dot products run.
  bool quantize_a = false;
};

/// The same with a plain B, in either order.
struct matmul_desc {
  dim m = 0;
  dim n = 0;
  dim k = 0;
  data_type a_type{};
  source_layout b;
  data_type c_type{};
  dim lda = automatic;
  dim ldc = automatic;
  bool accumulate = false;
  output_stage output{};
};

/// One call's values for the fields that are `at_run_time`, as in `run_time_shape`.
struct gemm_shape {
  dim m = automatic;
  dim n = automatic;
  dim k = automatic;
  dim lda = automatic;
  dim ldb = automatic;  ///< For `b.ld`.
  dim ldc = automatic;
  dim panel_stride = automatic;  ///< For `b.panel_stride`.
};

/// Rows [`m_begin`, `m_end`) of columns [`n_begin`, `n_end`) of C. An automatic end is C's.
struct gemm_range {
  dim m_begin = 0;
  dim m_end = automatic;
  dim n_begin = 0;
  dim n_end = automatic;
};

/// One term of a batch. Every term has the descriptor's shape and layouts.
struct gemm_term {
  const void* a = nullptr;
  const void* b = nullptr;
};

/// The operands of the output stage. One that is set for a step that the stage lacks is refused.
/// Arrays start at row or column 0, whatever the range.
struct output_operands {
  std::int32_t a_zero_point = 0;
  /// With zero points of A, for `gemm` only: the N sums of B's columns, over all terms of a batch.
  const std::int32_t* column_sums = nullptr;
  const std::int32_t* b_zero_points = nullptr;  ///< 1 or N.
  const void* bias = nullptr;                   ///< N values of the stage's `bias_type`.
  const std::int32_t* multipliers = nullptr;    ///< With `fixed_point`: fractions of 2^31.
  const std::int32_t* shifts = nullptr;  ///< With `fixed_point`: -31 to 31; negative is left.
  const float* scales = nullptr;         ///< 1 or N.
  std::int32_t c_zero_point = 0;  ///< From -128 to 255, for an s8 or u8 C. Added before the clamp.
  /// In the units of C, after its zero point. Neither is a NaN, and the first is not the greater.
  double clamp_min = -std::numeric_limits<double>::infinity();
  double clamp_max = std::numeric_limits<double>::infinity();
  const float* row_scales = nullptr;              ///< M values.
  const std::int32_t* row_zero_points = nullptr;  ///< M values.
  const void* second = nullptr;  ///< Row-major. It may be C itself, with C's type and stride.
  dim second_ld = automatic;     ///< Elements from one of its rows to the next. Automatic: as C.
};

/// Everything that one call can be given. Matrices start at element (0, 0), whatever the range.
struct gemm_args {
  const void* a = nullptr;
  const void* b = nullptr;  ///< Packed for `gemm`, plain for `matmul`.
  void* c = nullptr;
  void* scratch = nullptr;  ///< Needs no alignment, and belongs to one call at a time.
  gemm_shape shape{};
  gemm_range range{};                ///< Threads may run ranges that do not overlap.
  const gemm_term* batch = nullptr;  ///< With a `batch_size`, C is the sum of these terms,
  dim batch_size = automatic;        ///< and `a` and `b` are not looked at.
  output_operands output{};
  bool keep_tiles = false;  ///< Leaves AMX configured for the next call; see `release_tiles`.
  thread_pool threads{};    ///< Shares a large product. The scratch is no larger for it.
};

/// The bytes of each buffer of a call. `a_bytes` and `b_bytes` are those of each term. A buffer
/// that the call does not use has 0.
struct gemm_sizes {
  std::size_t a_bytes = 0;
  std::size_t b_bytes = 0;
  std::size_t c_bytes = 0;
  std::size_t scratch_bytes = 0;
  std::size_t column_sums_bytes = 0;
  std::size_t b_zero_points_bytes = 0;
  std::size_t bias_bytes = 0;
  std::size_t multipliers_bytes = 0;
  std::size_t shifts_bytes = 0;
  std::size_t scales_bytes = 0;
  std::size_t row_scales_bytes = 0;
  std::size_t row_zero_points_bytes = 0;
  std::size_t second_bytes = 0;
};

}  // namespace v1
}  // namespace tilepack

// The numbers that compiled callers hold. None may ever change, except that a struct which starts
// with its size may gain fields at its end.
#include "tests/c_api/check.h"

// Each field starts where the one before it ends, so there is no padding.
#define FIELD(type, name, offset, bytes) \
  check_field(offsetof(type, name), sizeof(((type*)0)->name), offset, bytes, __LINE__)
#define SIZE(type, bytes) CHECK(sizeof(type) == (bytes) && end_of_last_field == (bytes))

static size_t end_of_last_field;

static void check_field(size_t offset, size_t bytes, size_t pinned_offset, size_t pinned_bytes,
                        int line) {
  check_true(offset == pinned_offset && bytes == pinned_bytes, "it is as pinned", __FILE__, line);
  check_true(offset == 0 || offset == end_of_last_field, "it follows the last", __FILE__, line);
  end_of_last_field = offset + bytes;
}

// NOLINTBEGIN(bugprone-sizeof-expression, misc-redundant-expression)
static void structs_keep_their_layout(void) {
  FIELD(tilepack_options, struct_size, 0, 8);
  FIELD(tilepack_options, max_isa, 8, 4);
  FIELD(tilepack_options, verify, 12, 4);
  FIELD(tilepack_options, allow_fallback, 16, 4);
  FIELD(tilepack_options, reserved, 20, 4);
  SIZE(tilepack_options, 24);

  FIELD(tilepack_source_layout, type, 0, 4);
  FIELD(tilepack_source_layout, order, 4, 4);
  FIELD(tilepack_source_layout, ld, 8, 8);
  FIELD(tilepack_source_layout, nibbles, 16, 4);
  FIELD(tilepack_source_layout, format, 20, 4);
  FIELD(tilepack_source_layout, reserved, 24, 8);
  SIZE(tilepack_source_layout, 32);

  FIELD(tilepack_packed_layout, type, 0, 4);
  FIELD(tilepack_packed_layout, tail, 4, 4);
  FIELD(tilepack_packed_layout, k_group, 8, 8);
  FIELD(tilepack_packed_layout, panel_width, 16, 8);
  FIELD(tilepack_packed_layout, ld, 24, 8);
  FIELD(tilepack_packed_layout, panel_stride, 32, 8);
  FIELD(tilepack_packed_layout, k_align, 40, 8);
  FIELD(tilepack_packed_layout, k_block, 48, 8);
  FIELD(tilepack_packed_layout, k_block_stride, 56, 8);
  FIELD(tilepack_packed_layout, column_interleave, 64, 8);
  FIELD(tilepack_packed_layout, last_block, 72, 4);
  FIELD(tilepack_packed_layout, nibbles, 76, 4);
  FIELD(tilepack_packed_layout, sums_at, 80, 4);
  FIELD(tilepack_packed_layout, reserved, 84, 4);
  FIELD(tilepack_packed_layout, scales, 88, 24);
  SIZE(tilepack_packed_layout, 112);

  FIELD(tilepack_group_scales, present, 0, 4);
  FIELD(tilepack_group_scales, type, 4, 4);
  FIELD(tilepack_group_scales, k, 8, 8);
  FIELD(tilepack_group_scales, zero_points, 16, 4);
  FIELD(tilepack_group_scales, reserved, 20, 4);
  SIZE(tilepack_group_scales, 24);

  FIELD(tilepack_block_values, present, 0, 4);
  FIELD(tilepack_block_values, type, 4, 4);
  FIELD(tilepack_block_values, k, 8, 8);
  FIELD(tilepack_block_values, n, 16, 8);
  FIELD(tilepack_block_values, ld, 24, 8);
  FIELD(tilepack_block_values, transposed, 32, 4);
  FIELD(tilepack_block_values, reserved, 36, 4);
  SIZE(tilepack_block_values, 40);

  FIELD(tilepack_transform_desc, struct_size, 0, 8);
  FIELD(tilepack_transform_desc, k, 8, 8);
  FIELD(tilepack_transform_desc, n, 16, 8);
  FIELD(tilepack_transform_desc, src, 24, 32);
  FIELD(tilepack_transform_desc, dst, 56, 112);
  FIELD(tilepack_transform_desc, kind, 168, 4);
  FIELD(tilepack_transform_desc, gather, 172, 4);
  FIELD(tilepack_transform_desc, column_sums, 176, 4);
  FIELD(tilepack_transform_desc, sums_factor, 180, 4);
  FIELD(tilepack_transform_desc, sums_at, 184, 4);
  FIELD(tilepack_transform_desc, reserved, 188, 4);
  FIELD(tilepack_transform_desc, scales, 192, 40);
  FIELD(tilepack_transform_desc, zero_points, 232, 40);
  SIZE(tilepack_transform_desc, 272);

  FIELD(tilepack_run_time_shape, k, 0, 8);
  FIELD(tilepack_run_time_shape, n, 8, 8);
  FIELD(tilepack_run_time_shape, src_ld, 16, 8);
  FIELD(tilepack_run_time_shape, dst_ld, 24, 8);
  FIELD(tilepack_run_time_shape, panel_stride, 32, 8);
  SIZE(tilepack_run_time_shape, 40);

  FIELD(tilepack_matrix_window, k_begin, 0, 8);
  FIELD(tilepack_matrix_window, k_end, 8, 8);
  FIELD(tilepack_matrix_window, n_begin, 16, 8);
  FIELD(tilepack_matrix_window, n_end, 24, 8);
  SIZE(tilepack_matrix_window, 32);

  FIELD(tilepack_transform_args, struct_size, 0, 8);
  FIELD(tilepack_transform_args, src, 8, 8);
  FIELD(tilepack_transform_args, dst, 16, 8);
  FIELD(tilepack_transform_args, shape, 24, 40);
  FIELD(tilepack_transform_args, window, 64, 32);
  FIELD(tilepack_transform_args, column_sums, 96, 8);
  FIELD(tilepack_transform_args, scales, 104, 8);
  FIELD(tilepack_transform_args, zero_points, 112, 8);
  FIELD(tilepack_transform_args, indices, 120, 8);
  FIELD(tilepack_transform_args, source_rows, 128, 8);
  FIELD(tilepack_transform_args, plain_is_window, 136, 4);
  FIELD(tilepack_transform_args, stores, 140, 4);
  FIELD(tilepack_transform_args, threads, 144, 24);
  SIZE(tilepack_transform_args, 168);

  FIELD(tilepack_transform_bytes, struct_size, 0, 8);
  FIELD(tilepack_transform_bytes, src, 8, 8);
  FIELD(tilepack_transform_bytes, dst, 16, 8);
  FIELD(tilepack_transform_bytes, column_sums, 24, 8);
  FIELD(tilepack_transform_bytes, scales, 32, 8);
  FIELD(tilepack_transform_bytes, zero_points, 40, 8);
  FIELD(tilepack_transform_bytes, indices, 48, 8);
  SIZE(tilepack_transform_bytes, 56);

  FIELD(tilepack_output_stage, a_zero_point, 0, 4);
  FIELD(tilepack_output_stage, b_zero_points, 4, 4);
  FIELD(tilepack_output_stage, bias, 8, 4);
  FIELD(tilepack_output_stage, fixed_point, 12, 4);
  FIELD(tilepack_output_stage, scales, 16, 4);
  FIELD(tilepack_output_stage, clamp, 20, 4);
  SIZE(tilepack_output_stage, 24);

  FIELD(tilepack_more_output, activation, 0, 4);
  FIELD(tilepack_more_output, row_scales, 4, 4);
  FIELD(tilepack_more_output, row_zero_points, 8, 4);
  FIELD(tilepack_more_output, second, 12, 4);
  FIELD(tilepack_more_output, second_type, 16, 4);
  FIELD(tilepack_more_output, reserved, 20, 4);
  SIZE(tilepack_more_output, 24);

  FIELD(tilepack_gemm_desc, struct_size, 0, 8);
  FIELD(tilepack_gemm_desc, m, 8, 8);
  FIELD(tilepack_gemm_desc, n, 16, 8);
  FIELD(tilepack_gemm_desc, k, 24, 8);
  FIELD(tilepack_gemm_desc, a_type, 32, 4);
  FIELD(tilepack_gemm_desc, c_type, 36, 4);
  FIELD(tilepack_gemm_desc, b, 40, 112);
  FIELD(tilepack_gemm_desc, lda, 152, 8);
  FIELD(tilepack_gemm_desc, ldc, 160, 8);
  FIELD(tilepack_gemm_desc, accumulate, 168, 4);
  FIELD(tilepack_gemm_desc, quantize_a, 172, 4);
  FIELD(tilepack_gemm_desc, output, 176, 24);
  FIELD(tilepack_gemm_desc, more_output, 200, 24);
  SIZE(tilepack_gemm_desc, 224);

  FIELD(tilepack_matmul_desc, struct_size, 0, 8);
  FIELD(tilepack_matmul_desc, m, 8, 8);
  FIELD(tilepack_matmul_desc, n, 16, 8);
  FIELD(tilepack_matmul_desc, k, 24, 8);
  FIELD(tilepack_matmul_desc, a_type, 32, 4);
  FIELD(tilepack_matmul_desc, c_type, 36, 4);
  FIELD(tilepack_matmul_desc, b, 40, 32);
  FIELD(tilepack_matmul_desc, lda, 72, 8);
  FIELD(tilepack_matmul_desc, ldc, 80, 8);
  FIELD(tilepack_matmul_desc, accumulate, 88, 4);
  FIELD(tilepack_matmul_desc, reserved, 92, 4);
  FIELD(tilepack_matmul_desc, output, 96, 24);
  FIELD(tilepack_matmul_desc, more_output, 120, 24);
  SIZE(tilepack_matmul_desc, 144);

  FIELD(tilepack_gemm_shape, m, 0, 8);
  FIELD(tilepack_gemm_shape, n, 8, 8);
  FIELD(tilepack_gemm_shape, k, 16, 8);
  FIELD(tilepack_gemm_shape, lda, 24, 8);
  FIELD(tilepack_gemm_shape, ldb, 32, 8);
  FIELD(tilepack_gemm_shape, ldc, 40, 8);
  FIELD(tilepack_gemm_shape, panel_stride, 48, 8);
  SIZE(tilepack_gemm_shape, 56);

  FIELD(tilepack_gemm_range, m_begin, 0, 8);
  FIELD(tilepack_gemm_range, m_end, 8, 8);
  FIELD(tilepack_gemm_range, n_begin, 16, 8);
  FIELD(tilepack_gemm_range, n_end, 24, 8);
  SIZE(tilepack_gemm_range, 32);

  FIELD(tilepack_gemm_term, a, 0, 8);
  FIELD(tilepack_gemm_term, b, 8, 8);
  SIZE(tilepack_gemm_term, 16);

  FIELD(tilepack_output_operands, a_zero_point, 0, 4);
  FIELD(tilepack_output_operands, c_zero_point, 4, 4);
  FIELD(tilepack_output_operands, column_sums, 8, 8);
  FIELD(tilepack_output_operands, b_zero_points, 16, 8);
  FIELD(tilepack_output_operands, bias, 24, 8);
  FIELD(tilepack_output_operands, multipliers, 32, 8);
  FIELD(tilepack_output_operands, shifts, 40, 8);
  FIELD(tilepack_output_operands, scales, 48, 8);
  FIELD(tilepack_output_operands, clamp_min, 56, 8);
  FIELD(tilepack_output_operands, clamp_max, 64, 8);
  SIZE(tilepack_output_operands, 72);

  FIELD(tilepack_gemm_args, struct_size, 0, 8);
  FIELD(tilepack_gemm_args, a, 8, 8);
  FIELD(tilepack_gemm_args, b, 16, 8);
  FIELD(tilepack_gemm_args, c, 24, 8);
  FIELD(tilepack_gemm_args, scratch, 32, 8);
  FIELD(tilepack_gemm_args, shape, 40, 56);
  FIELD(tilepack_gemm_args, range, 96, 32);
  FIELD(tilepack_gemm_args, batch, 128, 8);
  FIELD(tilepack_gemm_args, batch_size, 136, 8);
  FIELD(tilepack_gemm_args, output, 144, 72);
  FIELD(tilepack_gemm_args, keep_tiles, 216, 4);
  FIELD(tilepack_gemm_args, reserved, 220, 4);
  FIELD(tilepack_gemm_args, row_scales, 224, 8);
  FIELD(tilepack_gemm_args, row_zero_points, 232, 8);
  FIELD(tilepack_gemm_args, second, 240, 8);
  FIELD(tilepack_gemm_args, second_ld, 248, 8);
  FIELD(tilepack_gemm_args, threads, 256, 24);
  SIZE(tilepack_gemm_args, 280);

  FIELD(tilepack_thread_pool, parallel_for, 0, 8);
  FIELD(tilepack_thread_pool, pool, 8, 8);
  FIELD(tilepack_thread_pool, workers, 16, 8);
  SIZE(tilepack_thread_pool, 24);

  FIELD(tilepack_gemm_sizes, struct_size, 0, 8);
  FIELD(tilepack_gemm_sizes, a_bytes, 8, 8);
  FIELD(tilepack_gemm_sizes, b_bytes, 16, 8);
  FIELD(tilepack_gemm_sizes, c_bytes, 24, 8);
  FIELD(tilepack_gemm_sizes, scratch_bytes, 32, 8);
  FIELD(tilepack_gemm_sizes, column_sums_bytes, 40, 8);
  FIELD(tilepack_gemm_sizes, b_zero_points_bytes, 48, 8);
  FIELD(tilepack_gemm_sizes, bias_bytes, 56, 8);
  FIELD(tilepack_gemm_sizes, multipliers_bytes, 64, 8);
  FIELD(tilepack_gemm_sizes, shifts_bytes, 72, 8);
  FIELD(tilepack_gemm_sizes, scales_bytes, 80, 8);
  FIELD(tilepack_gemm_sizes, row_scales_bytes, 88, 8);
  FIELD(tilepack_gemm_sizes, row_zero_points_bytes, 96, 8);
  FIELD(tilepack_gemm_sizes, second_bytes, 104, 8);
  SIZE(tilepack_gemm_sizes, 112);
}

static void constants_keep_their_values(void) {
  CHECK(TILEPACK_OK == 0);
  CHECK(TILEPACK_INVALID_ARGUMENT == 1);
  CHECK(TILEPACK_UNSUPPORTED == 2);
  CHECK(TILEPACK_TOO_LARGE == 3);
  CHECK(TILEPACK_INVALID_BUFFER == 4);
  CHECK(TILEPACK_SYSTEM_FAILURE == 5);
  CHECK(TILEPACK_WRONG_KERNEL == 6);
  CHECK(TILEPACK_OUT_OF_MEMORY == 100);
  CHECK(TILEPACK_INTERNAL_ERROR == 101);
  CHECK(TILEPACK_AUTOMATIC == -1);
  CHECK(TILEPACK_AT_RUN_TIME == -2);
  CHECK(TILEPACK_F32 == 0);
  CHECK(TILEPACK_F16 == 1);
  CHECK(TILEPACK_BF16 == 2);
  CHECK(TILEPACK_F8_E4M3 == 3);
  CHECK(TILEPACK_F8_E5M2 == 4);
  CHECK(TILEPACK_S32 == 5);
  CHECK(TILEPACK_S8 == 6);
  CHECK(TILEPACK_U8 == 7);
  CHECK(TILEPACK_S4 == 8);
  CHECK(TILEPACK_U4 == 9);
  CHECK(TILEPACK_F4_E2M1 == 10);
  CHECK(TILEPACK_F8_E8M0 == 11);
  CHECK(TILEPACK_K_BY_N == 0);
  CHECK(TILEPACK_N_BY_K == 1);
  CHECK(TILEPACK_TAIL_UNTOUCHED == 0);
  CHECK(TILEPACK_TAIL_ZERO_FILLED == 1);
  CHECK(TILEPACK_TAIL_NARROWED == 2);
  CHECK(TILEPACK_NIBBLES_LOW_FIRST == 0);
  CHECK(TILEPACK_NIBBLES_HIGH_FIRST == 1);
  CHECK(TILEPACK_BLOCK_SHORTENED == 0);
  CHECK(TILEPACK_BLOCK_FULL_STRIDE == 1);
  CHECK(TILEPACK_SUMS_OWN_ARRAY == 0);
  CHECK(TILEPACK_SUMS_AFTER_EACH_PANEL == 1);
  CHECK(TILEPACK_SUMS_BEFORE_DATA == 2);
  CHECK(TILEPACK_INDEX_NONE == 0);
  CHECK(TILEPACK_INDEX_S32 == 1);
  CHECK(TILEPACK_INDEX_S64 == 2);
  CHECK(TILEPACK_PACK == 0);
  CHECK(TILEPACK_UNPACK == 1);
  CHECK(TILEPACK_CONVERT_PACKED == 2);
  CHECK(TILEPACK_STORES_BY_SIZE == 0);
  CHECK(TILEPACK_STORES_CACHED == 1);
  CHECK(TILEPACK_STORES_STREAMING == 2);
  CHECK(TILEPACK_ABSENT == 0);
  CHECK(TILEPACK_PER_TENSOR == 1);
  CHECK(TILEPACK_PER_COLUMN == 2);
  CHECK(TILEPACK_BIAS_NONE == 0);
  CHECK(TILEPACK_BIAS_S32 == 1);
  CHECK(TILEPACK_BIAS_F32 == 2);
  CHECK(TILEPACK_ISA_REFERENCE == 0);
  CHECK(TILEPACK_ISA_AVX2 == 10);
  CHECK(TILEPACK_ISA_AVX2_VNNI == 20);
  CHECK(TILEPACK_ISA_AVX512 == 30);
  CHECK(TILEPACK_ISA_AVX512_VNNI == 40);
  CHECK(TILEPACK_ISA_AVX512_BF16 == 50);
  CHECK(TILEPACK_ISA_AMX == 60);
  CHECK(TILEPACK_ISA_BEST == 1000);
}
// NOLINTEND(bugprone-sizeof-expression, misc-redundant-expression)

void abi_suite(void) {
  structs_keep_their_layout();
  constants_keep_their_values();
}

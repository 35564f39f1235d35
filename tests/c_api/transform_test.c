// Packed bytes against the layout's formula, and each refusal of a call.
#include <string.h>

#include "tests/c_api/check.h"

static const uint16_t one_to_sixteen[16] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};

static tilepack_transform_args args_for(const void* src, void* dst) {
  tilepack_transform_args args;
  CHECK_OK(tilepack_transform_args_init(&args, sizeof args));
  args.src = src;
  args.dst = dst;
  return args;
}

static tilepack_transform_bytes bytes_for(const tilepack_transform* transform,
                                          const tilepack_transform_args* args) {
  tilepack_transform_bytes bytes;
  CHECK_OK(tilepack_transform_bytes_init(&bytes, sizeof bytes));
  CHECK_OK(tilepack_transform_buffer_bytes(transform, args, &bytes));
  return bytes;
}

static void every_form_packs_the_same_without_allocating(void) {
  const uint16_t expected[17] = {1, 5, 2, 6, 3, 7, 4, 8, 9, 13, 10, 14, 11, 15, 12, 16, 0};
  tilepack_transform* pack = created("k=4 n=4 src.type=bf16");
  const tilepack_transform_bytes bytes = bytes_for(pack, NULL);
  CHECK(bytes.src == 32 && bytes.dst == 32 && bytes.scales == 0);

  uint16_t dst[3][17] = {{0}};
  allow_allocations(0);
  CHECK_OK(tilepack_transform_execute(pack, one_to_sixteen, dst[0]));
  tilepack_transform_args args = args_for(one_to_sixteen, dst[1]);
  CHECK_OK(tilepack_transform_execute_args(pack, &args));
  args.dst = dst[2];
  args.stores = TILEPACK_STORES_STREAMING;
  CHECK_OK(tilepack_transform_execute_checked(pack, &args, &bytes));
  allow_allocations(-1);
  for (int i = 0; i < 3; ++i) CHECK(memcmp(dst[i], expected, sizeof expected) == 0);
  tilepack_transform_destroy(pack);
}

static void a_window_of_a_run_time_shape_writes_only_itself(int32_t plain_is_window) {
  tilepack_transform* pack = created(
      "k=at_run_time n=at_run_time src.type=bf16 src.ld=at_run_time dst.panel_width=4 "
      "dst.ld=at_run_time dst.panel_stride=at_run_time");
  uint16_t src[80];
  uint16_t dst[80] = {0};
  uint16_t expected[80] = {0};
  for (int i = 0; i < 80; ++i) src[i] = (uint16_t)(i + 1);
  for (int k = 1; k < 4; ++k) {
    for (int n = 2; n < 6; ++n) {
      expected[n / 4 * 40 + k / 2 * 10 + n % 4 * 2 + k % 2] = src[k * 9 + n];
    }
  }
  tilepack_transform_args args = args_for(plain_is_window != 0 ? &src[9 + 2] : src, dst);
  args.shape =
      (tilepack_run_time_shape){.k = 6, .n = 7, .src_ld = 9, .dst_ld = 5, .panel_stride = 40};
  args.window = (tilepack_matrix_window){.k_begin = 1, .k_end = 4, .n_begin = 2, .n_end = 6};
  args.plain_is_window = plain_is_window;
  CHECK_OK(tilepack_transform_execute_args(pack, &args));
  CHECK(memcmp(dst, expected, sizeof dst) == 0);
  CHECK(bytes_for(pack, &args).dst == 108);
  tilepack_transform_destroy(pack);
}

static void every_stage_gets_its_operand(void) {
  tilepack_transform* pack = created(
      "k=4 n=3 src.type=f32 dst.type=s8 scales.type=f32 scales.n=1 zero_points.type=s8 "
      "zero_points.n=1 gather=s32 column_sums=true sums_factor=-2");
  const float scales[3] = {0.5F, 1, 0.25F};
  const int8_t zero_points[3] = {1, -2, 3};
  int32_t indices[4] = {4, 0, 2, 1};
  float src[15];
  for (int i = 0; i < 15; ++i) src[i] = (float)i;
  int8_t expected[12];
  int32_t expected_sums[3] = {0};
  for (int k = 0; k < 4; ++k) {
    for (int n = 0; n < 3; ++n) {
      expected[n * 4 + k] = (int8_t)((int)(src[indices[k] * 3 + n] / scales[n]) + zero_points[n]);
      expected_sums[n] -= 2 * expected[n * 4 + k];
    }
  }

  int8_t dst[12];
  int32_t sums[3];
  tilepack_transform_args args = args_for(src, dst);
  args.column_sums = sums;
  args.zero_points = zero_points;
  args.indices = indices;
  CHECK_REFUSED(tilepack_transform_execute(pack, src, dst), INVALID_ARGUMENT, "has no pointer");
  CHECK_REFUSED(tilepack_transform_execute_args(pack, &args), INVALID_BUFFER, "scales is null");
  args.scales = scales;
  CHECK_OK(tilepack_transform_execute_args(pack, &args));
  CHECK(memcmp(dst, expected, sizeof dst) == 0 && memcmp(sums, expected_sums, sizeof sums) == 0);

  args.source_rows = 5;
  tilepack_transform_bytes bytes = bytes_for(pack, &args);
  CHECK(bytes.src == sizeof src && bytes.dst == sizeof dst && bytes.column_sums == sizeof sums);
  CHECK(bytes.scales == sizeof scales && bytes.zero_points == 3 && bytes.indices == 16);
  CHECK_OK(tilepack_transform_execute_checked(pack, &args, &bytes));
  indices[3] = 5;
  CHECK_REFUSED(tilepack_transform_execute_checked(pack, &args, &bytes), INVALID_ARGUMENT,
                "indices[3] is 5");
  bytes.zero_points = 2;
  CHECK_REFUSED(tilepack_transform_execute_checked(pack, &args, &bytes), INVALID_BUFFER,
                "zero_points is 2, but the zero points have 3 bytes");
  tilepack_transform_destroy(pack);
}

#define CHECK_ARG_REFUSED(field, value, status, words)                                    \
  do {                                                                                    \
    tilepack_transform_args bad = good;                                                   \
    bad.field = value;                                                                    \
    CHECK_REFUSED(tilepack_transform_execute_args(pack, &bad), status, words);            \
    CHECK_REFUSED(tilepack_transform_execute_checked(pack, &bad, &bytes), status, words); \
  } while (0)

static void a_bad_call_writes_nothing(void) {
  tilepack_transform* pack = created("k=at_run_time n=4 src.type=bf16");
  const uint16_t zeros[16] = {0};
  uint16_t dst[16] = {0};
  tilepack_transform_args good = args_for(one_to_sixteen, dst);
  good.shape.k = 4;
  tilepack_transform_bytes bytes = bytes_for(pack, &good);
  CHECK_ARG_REFUSED(src, NULL, INVALID_BUFFER, "src is null");
  CHECK_ARG_REFUSED(dst, NULL, INVALID_BUFFER, "dst is null");
  CHECK_ARG_REFUSED(shape.k, -1, INVALID_ARGUMENT, "shape.k is -1");
  CHECK_ARG_REFUSED(shape.k, INT64_MAX, TOO_LARGE, "k is 9223372036854775807");
  CHECK_ARG_REFUSED(shape.n, 5, INVALID_ARGUMENT, "shape.n is 5");
  CHECK_ARG_REFUSED(window.n_end, 5, INVALID_ARGUMENT, "window.n_end is 5");
  CHECK_ARG_REFUSED(plain_is_window, 2, INVALID_ARGUMENT, "plain_is_window is 2");
  CHECK_ARG_REFUSED(threads.workers, 2, INVALID_ARGUMENT, "threads.workers is 2");
  CHECK_ARG_REFUSED(stores, 3, INVALID_ARGUMENT, "stores is 3");
  CHECK_ARG_REFUSED(stores, -1, INVALID_ARGUMENT, "which is no store_hint");
  CHECK_REFUSED(tilepack_transform_execute(pack, one_to_sixteen, dst), INVALID_ARGUMENT,
                "k is at_run_time");

  bytes.dst = 31;
  CHECK_REFUSED(tilepack_transform_execute_checked(pack, &good, &bytes), INVALID_BUFFER,
                "is 31, but the destination needs 32 bytes");
  bytes.dst = 32;
  good.src = dst;
  CHECK_REFUSED(tilepack_transform_execute_checked(pack, &good, &bytes), INVALID_BUFFER, "overlap");
  CHECK(memcmp(dst, zeros, sizeof dst) == 0);
  tilepack_transform_destroy(pack);
}

static void an_empty_matrix_needs_no_buffers(void) {
  tilepack_transform* pack = created("k=0 n=4 src.type=bf16");
  const tilepack_transform_args args = args_for(NULL, NULL);
  CHECK_OK(tilepack_transform_execute(pack, NULL, NULL));
  CHECK_OK(tilepack_transform_execute_args(pack, &args));
  tilepack_transform_destroy(pack);
}

static void options_reach_the_transform(void) {
  const tilepack_transform_desc desc = parsed("k=4 n=4 src.type=bf16");
  tilepack_options options;
  CHECK_OK(tilepack_options_init(&options, sizeof options));
  CHECK(options.max_isa == TILEPACK_ISA_BEST && options.verify == 0 && options.allow_fallback == 1);
  options.max_isa = TILEPACK_ISA_REFERENCE;
  tilepack_transform* pack = NULL;
  CHECK_OK(tilepack_transform_create(&desc, &options, &pack));
  int32_t level = -1;
  const char* reason = "";
  CHECK_OK(tilepack_transform_selected_isa(pack, &level));
  CHECK_OK(tilepack_transform_why_no_better_isa(pack, &reason));
  CHECK(level == TILEPACK_ISA_REFERENCE && strcmp(reason, "options.max_isa is reference") == 0);
  tilepack_transform_destroy(pack);

  options.max_isa = 11;
  CHECK_REFUSED(tilepack_transform_create(&desc, &options, &pack), INVALID_ARGUMENT,
                "options.max_isa is 11");
  CHECK(pack == NULL);
  options.verify = 2;
  CHECK_REFUSED(tilepack_transform_create(&desc, &options, &pack), INVALID_ARGUMENT,
                "options.verify is 2");
}

static void a_null_transform_or_argument_is_named(void) {
  const tilepack_transform_desc desc = parsed("k=4 n=4 src.type=bf16");
  tilepack_transform* pack = created("k=4 n=4 src.type=bf16");
  tilepack_transform* none = NULL;
  uint16_t dst[16];
  const tilepack_transform_args args = args_for(one_to_sixteen, dst);
  tilepack_transform_bytes bytes = bytes_for(pack, NULL);
  int32_t level = 0;
  const char* reason = NULL;
  CHECK_NULL_REFUSED(tilepack_transform_create(NULL, NULL, &none), "desc");
  CHECK_NULL_REFUSED(tilepack_transform_create(&desc, NULL, NULL), "transform");
  CHECK_NULL_REFUSED(tilepack_transform_buffer_bytes(NULL, NULL, &bytes), "transform");
  CHECK_NULL_REFUSED(tilepack_transform_buffer_bytes(pack, NULL, NULL), "needed");
  CHECK_NULL_REFUSED(tilepack_transform_selected_isa(NULL, &level), "transform");
  CHECK_NULL_REFUSED(tilepack_transform_selected_isa(pack, NULL), "level");
  CHECK_NULL_REFUSED(tilepack_transform_why_no_better_isa(NULL, &reason), "transform");
  CHECK_NULL_REFUSED(tilepack_transform_why_no_better_isa(pack, NULL), "reason");
  CHECK_NULL_REFUSED(tilepack_transform_execute(NULL, one_to_sixteen, dst), "transform");
  CHECK_NULL_REFUSED(tilepack_transform_execute_args(NULL, &args), "transform");
  CHECK_NULL_REFUSED(tilepack_transform_execute_args(pack, NULL), "args");
  CHECK_NULL_REFUSED(tilepack_transform_execute_checked(NULL, &args, &bytes), "transform");
  CHECK_NULL_REFUSED(tilepack_transform_execute_checked(pack, NULL, &bytes), "args");
  CHECK_NULL_REFUSED(tilepack_transform_execute_checked(pack, &args, NULL), "available");
  CHECK_REFUSED(tilepack_transform_execute(pack, NULL, dst), INVALID_BUFFER, "src is null");
  CHECK_REFUSED(tilepack_transform_execute(pack, dst, NULL), INVALID_BUFFER, "dst is null");
  tilepack_transform_destroy(pack);
  tilepack_transform_destroy(NULL);
}

static void a_layout_with_scales_reads_gptq_and_gives_its_values(void) {
  tilepack_transform_desc desc;
  CHECK_OK(tilepack_transform_desc_init(&desc, sizeof desc));
  desc.k = desc.n = 8;
  desc.src.type = TILEPACK_U4;
  desc.src.format = TILEPACK_FORMAT_GPTQ;
  desc.dst.scales =
      (tilepack_group_scales){.present = 1, .type = TILEPACK_F32, .k = 32, .zero_points = 1};
  desc.scales.present = desc.zero_points.present = 1;
  desc.zero_points.type = TILEPACK_U4;
  desc.zero_points.n = 1;
  tilepack_transform* pack = NULL;
  tilepack_transform* unpack = NULL;
  CHECK_OK(tilepack_transform_create(&desc, NULL, &pack));
  CHECK_OK(tilepack_inverse(&desc, &desc));
  CHECK_OK(tilepack_transform_create(&desc, NULL, &unpack));

  const uint32_t qweight[8] = {0, 0xF0};
  const uint32_t qzeros = 0x77777777;
  const float scale = 0.5F;
  int32_t g_idx[8] = {0, 1};
  uint8_t packed[128];
  float values[64];
  tilepack_transform_args args = args_for(qweight, packed);
  args.scales = &scale;
  args.zero_points = &qzeros;
  args.indices = g_idx;
  CHECK(bytes_for(pack, &args).dst == sizeof packed);
  CHECK_REFUSED(tilepack_transform_execute_args(pack, &args), UNSUPPORTED, "act-order");
  g_idx[1] = 0;
  CHECK_OK(tilepack_transform_execute_args(pack, &args));
  CHECK_OK(tilepack_transform_execute(unpack, packed, values));
  CHECK(values[0] == -4 && values[8 + 1] == 3.5F);
  tilepack_transform_destroy(pack);
  tilepack_transform_destroy(unpack);
}

void transform_suite(void) {
  every_form_packs_the_same_without_allocating();
  a_window_of_a_run_time_shape_writes_only_itself(0);
  a_window_of_a_run_time_shape_writes_only_itself(1);
  every_stage_gets_its_operand();
  a_layout_with_scales_reads_gptq_and_gives_its_values();
  a_bad_call_writes_nothing();
  an_empty_matrix_needs_no_buffers();
  options_reach_the_transform();
  a_null_transform_or_argument_is_named();
}

// Products against plain loops, and each refusal of a multiplication. All values are small whole
// numbers, so every order of summing gives the same floats.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/c_api/check.h"

#define M 5
#define N 19
#define K 7

static int a_at(int m, int k) { return (m * 3 + k * 5) % 11; }
static int b_at(int k, int n) { return (k * 7 + n * 2) % 13 - 6; }

static int dot(int m, int n, int a_zero_point, int b_zero_point) {
  int sum = 0;
  for (int k = 0; k < K; ++k) sum += (a_at(m, k) - a_zero_point) * (b_at(k, n) - b_zero_point);
  return sum;
}

static struct {
  float a[M][K];
  float b[K][N];
  uint8_t a_bytes[M][K];
  int8_t b_bytes[K][N];
} inputs;

static void fill_inputs(void) {
  for (int k = 0; k < K; ++k) {
    for (int m = 0; m < M; ++m) inputs.a[m][k] = inputs.a_bytes[m][k] = (uint8_t)a_at(m, k);
    for (int n = 0; n < N; ++n) inputs.b[k][n] = inputs.b_bytes[k][n] = (int8_t)b_at(k, n);
  }
}

static tilepack_matmul_desc plain_product(void) {
  tilepack_matmul_desc desc;
  CHECK_OK(tilepack_matmul_desc_init(&desc, sizeof desc));
  desc.m = M;
  desc.n = N;
  desc.k = K;
  return desc;
}

static tilepack_gemm_desc packed_product(void) {
  tilepack_gemm_desc desc;
  CHECK_OK(tilepack_gemm_desc_init(&desc, sizeof desc));
  desc.m = M;
  desc.n = N;
  desc.k = K;
  return desc;
}

// The caller frees its scratch.
static tilepack_gemm_args call_of(const tilepack_multiplication* product, const void* a,
                                  const void* b, void* c) {
  tilepack_gemm_args args;
  size_t bytes = 0;
  CHECK_OK(tilepack_gemm_args_init(&args, sizeof args));
  CHECK_OK(tilepack_multiplication_scratch_bytes(product, &bytes));
  args.a = a;
  args.b = b;
  args.c = c;
  args.scratch = malloc(bytes + 1);
  return args;
}

static tilepack_gemm_sizes sizes_of(const tilepack_multiplication* product,
                                    const tilepack_gemm_args* args) {
  tilepack_gemm_sizes sizes;
  CHECK_OK(tilepack_gemm_sizes_init(&sizes, sizeof sizes));
  CHECK_OK(tilepack_multiplication_sizes(product, args, &sizes));
  return sizes;
}

static void a_packed_product_takes_zero_points_bias_scales_and_clamp(void) {
  tilepack_transform_desc weights = parsed("k=7 n=19 src.type=s8 column_sums=true");
  CHECK_OK(tilepack_gemm_preferred_layout(TILEPACK_U8, TILEPACK_S8, NULL, &weights.dst));
  CHECK(weights.dst.type == TILEPACK_S8 && weights.dst.panel_width % 16 == 0);
  int8_t packed[1024];
  int32_t sums[N];
  tilepack_transform* pack = NULL;
  tilepack_transform_args packing;
  CHECK_OK(tilepack_transform_args_init(&packing, sizeof packing));
  packing.src = inputs.b_bytes;
  packing.dst = packed;
  packing.column_sums = sums;
  CHECK_OK(tilepack_transform_create(&weights, NULL, &pack));
  CHECK_OK(tilepack_transform_execute_args(pack, &packing));
  tilepack_transform_destroy(pack);

  tilepack_gemm_desc desc = packed_product();
  desc.a_type = TILEPACK_U8;
  desc.b = weights.dst;
  desc.output = (tilepack_output_stage){.a_zero_point = 1,
                                        .b_zero_points = TILEPACK_PER_TENSOR,
                                        .bias = TILEPACK_BIAS_S32,
                                        .scales = TILEPACK_PER_COLUMN,
                                        .clamp = 1};
  tilepack_multiplication* product = NULL;
  CHECK_OK(tilepack_gemm_create(&desc, NULL, &product));
  const int32_t b_zero_point = -1;
  int32_t bias[N];
  float scales[N];
  for (int n = 0; n < N; ++n) {
    bias[n] = n - 9;
    scales[n] = (float)(n % 3 + 1);
  }
  float c[M][N];
  tilepack_gemm_args args = call_of(product, inputs.a_bytes, packed, c);
  CHECK(isinf(args.output.clamp_max) && args.output.clamp_min == -args.output.clamp_max);
  args.output = (tilepack_output_operands){.a_zero_point = 3,
                                           .column_sums = sums,
                                           .b_zero_points = &b_zero_point,
                                           .bias = bias,
                                           .scales = scales,
                                           .clamp_min = -20,
                                           .clamp_max = 90};
  args.keep_tiles = 1;
  const tilepack_gemm_sizes sizes = sizes_of(product, NULL);
  CHECK(sizes.a_bytes == sizeof inputs.a_bytes && sizes.c_bytes == sizeof c);
  CHECK(sizes.column_sums_bytes == sizeof sums && sizes.b_zero_points_bytes == 4);
  CHECK(sizes.bias_bytes == sizeof bias && sizes.scales_bytes == sizeof scales);
  CHECK_OK(tilepack_multiplication_execute_checked(product, &args, &sizes));
  tilepack_release_tiles();
  for (int i = 0; i < M * N; ++i) {
    const int n = i % N;
    int expected = (dot(i / N, n, 3, b_zero_point) + bias[n]) * (n % 3 + 1);
    if (expected < -20) expected = -20;
    if (expected > 90) expected = 90;
    CHECK(c[i / N][n] == (float)expected);
  }
  free(args.scratch);
  tilepack_multiplication_destroy(product);
}

// The trusting call must not take them for overlapping.
static void rows_of_c_may_lie_between_those_of_a(void) {
  tilepack_matmul_desc desc = plain_product();
  desc.lda = desc.ldc = K + N;
  tilepack_multiplication* product = NULL;
  CHECK_OK(tilepack_matmul_create(&desc, NULL, &product));
  float rows[M][K + N];
  for (int m = 0; m < M; ++m) memcpy(rows[m], inputs.a[m], sizeof inputs.a[m]);
  const tilepack_gemm_args args = call_of(product, rows, inputs.b, &rows[0][K]);
  allow_allocations(0);
  CHECK_OK(tilepack_multiplication_execute(product, args.a, args.b, args.c, args.scratch));
  allow_allocations(-1);
  for (int i = 0; i < M * N; ++i) CHECK(rows[i / N][K + i % N] == (float)dot(i / N, i % N, 0, 0));

  const tilepack_gemm_sizes sizes = sizes_of(product, NULL);
  CHECK_REFUSED(tilepack_multiplication_execute_checked(product, &args, &sizes), INVALID_BUFFER,
                "overlaps a");
  free(args.scratch);
  tilepack_multiplication_destroy(product);
}

static void a_batch_accumulates_into_a_range_of_a_run_time_shape(void) {
  tilepack_gemm_desc desc = packed_product();
  desc.m = desc.n = desc.k = desc.lda = desc.ldc = TILEPACK_AT_RUN_TIME;
  desc.b.ld = desc.b.panel_stride = TILEPACK_AT_RUN_TIME;
  desc.b.panel_width = 16;
  desc.accumulate = 1;
  tilepack_multiplication* product = NULL;
  CHECK_OK(tilepack_gemm_create(&desc, NULL, &product));
  float a[M][K + 1];
  float packed[300];
  float c[M][N + 2];
  for (int m = 0; m < M; ++m) memcpy(a[m], inputs.a[m], sizeof inputs.a[m]);
  for (int k = 0; k < K; ++k) {
    for (int n = 0; n < N; ++n) packed[n / 16 * 150 + k * 20 + n % 16] = inputs.b[k][n];
  }
  for (int i = 0; i < M * (N + 2); ++i) c[i / (N + 2)][i % (N + 2)] = 1000;

  const tilepack_gemm_term terms[2] = {{a, packed}, {a, packed}};
  tilepack_gemm_args args = call_of(product, NULL, NULL, c);
  args.shape = (tilepack_gemm_shape){
      .m = M, .n = N, .k = K, .lda = K + 1, .ldb = 20, .ldc = N + 2, .panel_stride = 150};
  args.range = (tilepack_gemm_range){.m_begin = 1, .m_end = 4, .n_begin = 2, .n_end = 18};
  args.batch = terms;
  args.batch_size = 2;
  CHECK_OK(tilepack_multiplication_execute_args(product, &args));
  for (int m = 0; m < M; ++m) {
    for (int n = 0; n < N + 2; ++n) {
      const int terms_added = m >= 1 && m < 4 && n >= 2 && n < 18 ? 2 : 0;
      CHECK(c[m][n] == (float)(1000 + terms_added * dot(m, n, 0, 0)));
    }
  }
  CHECK(sizes_of(product, &args).b_bytes == sizeof(float) * (150 + 120 + 3));
  CHECK_REFUSED(tilepack_multiplication_execute(product, a, packed, c, args.scratch),
                INVALID_ARGUMENT, "is at_run_time");
  free(args.scratch);
  tilepack_multiplication_destroy(product);
}

#define CHECK_CALL_REFUSED(field, value, status, words)                                           \
  do {                                                                                            \
    tilepack_gemm_args bad = good;                                                                \
    bad.field = value;                                                                            \
    CHECK_REFUSED(tilepack_multiplication_execute_args(product, &bad), status, words);            \
    CHECK_REFUSED(tilepack_multiplication_execute_checked(product, &bad, &sizes), status, words); \
  } while (0)

static void a_requantized_product_survives_bad_calls(void) {
  tilepack_matmul_desc desc = plain_product();
  desc.a_type = desc.c_type = TILEPACK_U8;
  desc.b.type = TILEPACK_S8;
  desc.output.fixed_point = TILEPACK_PER_TENSOR;
  desc.output.clamp = 1;
  tilepack_multiplication* product = NULL;
  CHECK_OK(tilepack_matmul_create(&desc, NULL, &product));
  const int32_t a_half = 1 << 30;
  const int32_t twice = -1;
  const int32_t too_far = 32;
  uint8_t c[M][N];
  tilepack_gemm_args good = call_of(product, inputs.a_bytes, inputs.b_bytes, c);
  good.output.multipliers = &a_half;
  good.output.shifts = &twice;
  good.output.c_zero_point = 128;
  CHECK_OK(tilepack_multiplication_execute_args(product, &good));

  tilepack_gemm_sizes sizes = sizes_of(product, &good);
  CHECK(sizes.multipliers_bytes == 4 && sizes.shifts_bytes == 4);
  good.output.c_zero_point = 0;  // A call that went through would now change C.
  CHECK_CALL_REFUSED(a, NULL, INVALID_BUFFER, "a is null");
  CHECK_CALL_REFUSED(b, NULL, INVALID_BUFFER, "b is null");
  CHECK_CALL_REFUSED(c, NULL, INVALID_BUFFER, "c is null");
  CHECK_CALL_REFUSED(shape.m, 6, INVALID_ARGUMENT, "shape.m is 6");
  CHECK_CALL_REFUSED(range.n_end, 20, INVALID_ARGUMENT, "range.n_end is 20");
  CHECK_CALL_REFUSED(batch_size, 2, INVALID_BUFFER, "batch is null");
  CHECK_CALL_REFUSED(batch_size, -3, INVALID_ARGUMENT, "batch_size is -3");
  CHECK_CALL_REFUSED(output.multipliers, NULL, INVALID_BUFFER, "multipliers is null");
  CHECK_CALL_REFUSED(output.shifts, &too_far, INVALID_ARGUMENT, "shifts[0] is 32");
  CHECK_CALL_REFUSED(output.c_zero_point, 256, INVALID_ARGUMENT, "c_zero_point is 256");
  CHECK_CALL_REFUSED(output.clamp_min, (double)NAN, INVALID_ARGUMENT, "clamp_min is nan");
  CHECK_CALL_REFUSED(keep_tiles, 2, INVALID_ARGUMENT, "keep_tiles is 2");
  CHECK_CALL_REFUSED(reserved, 1, UNSUPPORTED, "args.reserved holds 1");
  --sizes.c_bytes;
  CHECK_REFUSED(tilepack_multiplication_execute_checked(product, &good, &sizes), INVALID_BUFFER,
                "c_bytes is 94, but the call needs 95");

  for (int i = 0; i < M * N; ++i) {
    int expected = 128 + dot(i / N, i % N, 0, 0);
    if (expected < 0) expected = 0;
    if (expected > 255) expected = 255;
    CHECK(c[i / N][i % N] == expected);
  }
  free(good.scratch);
  tilepack_multiplication_destroy(product);
}

#define CHECK_DESC_REFUSED(field, value, status, words)                           \
  do {                                                                            \
    tilepack_gemm_desc packed = packed_product();                                 \
    tilepack_matmul_desc plain = plain_product();                                 \
    packed.field = plain.field = value;                                           \
    CHECK_REFUSED(tilepack_gemm_create(&packed, NULL, &product), status, words);  \
    CHECK_REFUSED(tilepack_matmul_create(&plain, NULL, &product), status, words); \
  } while (0)

static void a_bad_product_is_not_made(void) {
  tilepack_multiplication* product = (tilepack_multiplication*)&inputs;
  CHECK_DESC_REFUSED(m, -1, INVALID_ARGUMENT, "m is -1");
  CHECK_DESC_REFUSED(a_type, 12, INVALID_ARGUMENT, "a_type is 12");
  CHECK_DESC_REFUSED(b.type, TILEPACK_S8, UNSUPPORTED, "b.type is s8");
  CHECK_DESC_REFUSED(b.reserved[0], 1, UNSUPPORTED, "b.reserved holds 1");
  CHECK_DESC_REFUSED(c_type, -5, INVALID_ARGUMENT, "c_type is -5");
  CHECK_DESC_REFUSED(lda, 6, INVALID_ARGUMENT, "lda is 6");
  CHECK_DESC_REFUSED(accumulate, 2, INVALID_ARGUMENT, "accumulate is 2");
  CHECK_DESC_REFUSED(output.bias, 5, INVALID_ARGUMENT, "output.bias is 5");
  CHECK_DESC_REFUSED(output.scales, 3, INVALID_ARGUMENT, "output.scales is 3");
  CHECK_DESC_REFUSED(output.clamp, 2, INVALID_ARGUMENT, "output.clamp is 2");
  CHECK(product == NULL);
  tilepack_packed_layout layout;
  CHECK_REFUSED(tilepack_gemm_preferred_layout(TILEPACK_F32, 12, NULL, &layout), INVALID_ARGUMENT,
                "b.type is 12");
}

static void options_reach_the_multiplication(void) {
  const tilepack_gemm_desc desc = packed_product();
  tilepack_options options;
  CHECK_OK(tilepack_options_init(&options, sizeof options));
  options.max_isa = TILEPACK_ISA_REFERENCE;
  tilepack_multiplication* product = NULL;
  CHECK_OK(tilepack_gemm_create(&desc, &options, &product));
  int32_t level = -1;
  const char* reason = "";
  CHECK_OK(tilepack_multiplication_selected_isa(product, &level));
  CHECK_OK(tilepack_multiplication_why_no_better_isa(product, &reason));
  CHECK(level == TILEPACK_ISA_REFERENCE && strcmp(reason, "options.max_isa is reference") == 0);
  tilepack_multiplication_destroy(product);
}

static void a_null_multiplication_or_argument_is_named(void) {
  const tilepack_matmul_desc desc = plain_product();
  tilepack_multiplication* product = NULL;
  CHECK_NULL_REFUSED(tilepack_gemm_create(NULL, NULL, &product), "desc");
  CHECK_NULL_REFUSED(tilepack_matmul_create(&desc, NULL, NULL), "multiplication");
  CHECK_NULL_REFUSED(tilepack_gemm_preferred_layout(0, 0, NULL, NULL), "layout");
  CHECK_OK(tilepack_matmul_create(&desc, NULL, &product));
  float c[M][N];
  const tilepack_gemm_args args = call_of(product, inputs.a, inputs.b, c);
  tilepack_gemm_sizes sizes = sizes_of(product, NULL);
  size_t bytes = 0;
  int32_t level = 0;
  const char* reason = NULL;
  CHECK_NULL_REFUSED(tilepack_multiplication_scratch_bytes(NULL, &bytes), "multiplication");
  CHECK_NULL_REFUSED(tilepack_multiplication_scratch_bytes(product, NULL), "bytes");
  CHECK_NULL_REFUSED(tilepack_multiplication_sizes(NULL, NULL, &sizes), "multiplication");
  CHECK_NULL_REFUSED(tilepack_multiplication_sizes(product, NULL, NULL), "needed");
  CHECK_NULL_REFUSED(tilepack_multiplication_selected_isa(NULL, &level), "multiplication");
  CHECK_NULL_REFUSED(tilepack_multiplication_selected_isa(product, NULL), "level");
  CHECK_NULL_REFUSED(tilepack_multiplication_why_no_better_isa(NULL, &reason), "multiplication");
  CHECK_NULL_REFUSED(tilepack_multiplication_why_no_better_isa(product, NULL), "reason");
  CHECK_NULL_REFUSED(tilepack_multiplication_execute(NULL, c, c, c, c), "multiplication");
  CHECK_NULL_REFUSED(tilepack_multiplication_execute_args(NULL, &args), "multiplication");
  CHECK_NULL_REFUSED(tilepack_multiplication_execute_args(product, NULL), "args");
  CHECK_NULL_REFUSED(tilepack_multiplication_execute_checked(NULL, &args, &sizes),
                     "multiplication");
  CHECK_NULL_REFUSED(tilepack_multiplication_execute_checked(product, NULL, &sizes), "args");
  CHECK_NULL_REFUSED(tilepack_multiplication_execute_checked(product, &args, NULL), "available");
  free(args.scratch);
  tilepack_multiplication_destroy(product);
  tilepack_multiplication_destroy(NULL);
}

static void in_order(void* pool, int64_t tasks, void (*task)(void*, int64_t), void* context) {
  (void)pool;
  for (int64_t i = 0; i < tasks; ++i) task(context, i);
}

// A's rows reach 127 and B's scale is 1, so quantizing changes nothing.
static void quantized_weights_take_the_rest_of_the_output_stage(void) {
  tilepack_gemm_desc desc = packed_product();
  CHECK_OK(tilepack_gemm_preferred_layout(TILEPACK_F32, TILEPACK_S4, NULL, &desc.b));
  CHECK(desc.b.scales.present == 1);
  desc.b.scales.type = TILEPACK_F32;
  desc.quantize_a = 1;
  desc.more_output.activation = TILEPACK_ACTIVATION_RELU;
  desc.more_output.row_scales = 1;
  desc.more_output.second = TILEPACK_SECOND_ADD;

  tilepack_transform_desc packing;
  CHECK_OK(tilepack_transform_desc_init(&packing, sizeof packing));
  CHECK_OK(tilepack_transform_desc_parse(
      "k=7 n=19 src.type=f32 scales.type=f32 scales.k=automatic scales.n=automatic", &packing));
  packing.dst = desc.b;
  size_t bytes = 0;
  CHECK_OK(tilepack_required_bytes(&packing, &bytes));
  void* packed = malloc(bytes);
  const float one = 1;
  tilepack_transform* pack = NULL;
  tilepack_transform_args pack_args;
  CHECK_OK(tilepack_transform_args_init(&pack_args, sizeof pack_args));
  pack_args.src = inputs.b;
  pack_args.dst = packed;
  pack_args.scales = &one;
  CHECK_OK(tilepack_transform_create(&packing, NULL, &pack));
  CHECK_OK(tilepack_transform_execute_args(pack, &pack_args));

  float a[M][K];
  float c[M][N];
  float residual[M][N + 1];
  const float row_scales[M] = {1, -1, 2, -2, 4};
  memcpy(a, inputs.a, sizeof a);
  for (int m = 0; m < M; ++m) {
    a[m][0] = 127;
    for (int n = 0; n < N; ++n) residual[m][n] = (float)(m - n);
  }
  tilepack_multiplication* product = NULL;
  CHECK_OK(tilepack_gemm_create(&desc, NULL, &product));
  tilepack_gemm_args args = call_of(product, a, packed, c);
  args.row_scales = row_scales;
  args.second = residual;
  args.second_ld = N + 1;
  args.threads = (tilepack_thread_pool){in_order, NULL, 2};
  const tilepack_gemm_sizes sizes = sizes_of(product, &args);
  CHECK(sizes.second_bytes == sizeof residual - sizeof(float));
  CHECK_OK(tilepack_multiplication_execute_checked(product, &args, &sizes));
  for (int m = 0; m < M; ++m) {
    for (int n = 0; n < N; ++n) {
      const float scaled =
          row_scales[m] * (float)(dot(m, n, 0, 0) + (127 - a_at(m, 0)) * b_at(0, n));
      CHECK(c[m][n] == (scaled < 0 ? 0 : scaled) + residual[m][n]);
    }
  }
  free(args.scratch);
  free(packed);
  tilepack_transform_destroy(pack);
  tilepack_multiplication_destroy(product);
}

void gemm_suite(void) {
  fill_inputs();
  a_packed_product_takes_zero_points_bias_scales_and_clamp();
  rows_of_c_may_lie_between_those_of_a();
  a_batch_accumulates_into_a_range_of_a_run_time_shape();
  a_requantized_product_survives_bad_calls();
  quantized_weights_take_the_rest_of_the_output_stage();
  a_bad_product_is_not_made();
  options_reach_the_multiplication();
  a_null_multiplication_or_argument_is_named();
}

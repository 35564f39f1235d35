// Packs a 3 x 2 weight once, then multiplies with an M that comes with the call, and adds a bias.
#include <stdio.h>
#include <stdlib.h>
#include <tilepack/tilepack.h>

static void check(tilepack_status status) {
  if (status == TILEPACK_OK) return;
  fprintf(stderr, "%s\n", tilepack_last_error());
  exit(1);
}

static void* packed_weights(const float* weights, const tilepack_packed_layout* layout) {
  tilepack_transform_desc desc;
  check(tilepack_transform_desc_init(&desc, sizeof desc));
  desc.k = 3;
  desc.n = 2;
  desc.dst = *layout;
  size_t bytes = 0;
  check(tilepack_required_bytes(&desc, &bytes));
  void* packed = malloc(bytes);
  tilepack_transform* pack = NULL;
  check(tilepack_transform_create(&desc, NULL, &pack));
  check(tilepack_transform_execute(pack, weights, packed));
  tilepack_transform_destroy(pack);
  return packed;
}

int main(void) {
  const float a[2][3] = {{1, 0, 0}, {1, 1, 1}};
  const float weights[3][2] = {{1, 2}, {3, 4}, {5, 6}};
  const float bias[2] = {10, 20};
  float c[2][2] = {{0}};

  tilepack_gemm_desc desc;
  check(tilepack_gemm_desc_init(&desc, sizeof desc));  // every type is f32
  desc.m = TILEPACK_AT_RUN_TIME;
  desc.n = 2;
  desc.k = 3;
  desc.output.bias = TILEPACK_BIAS_F32;
  check(tilepack_gemm_preferred_layout(TILEPACK_F32, TILEPACK_F32, NULL, &desc.b));
  void* packed = packed_weights(weights[0], &desc.b);

  tilepack_multiplication* layer = NULL;
  size_t scratch_bytes = 0;
  check(tilepack_gemm_create(&desc, NULL, &layer));
  check(tilepack_multiplication_scratch_bytes(layer, &scratch_bytes));

  tilepack_gemm_args args;
  check(tilepack_gemm_args_init(&args, sizeof args));
  args.a = a;
  args.b = packed;
  args.c = c;
  args.scratch = malloc(scratch_bytes);
  args.shape.m = 2;
  args.output.bias = bias;
  args.range.m_begin = 1;  // only the second row; the other members keep their defaults
  check(tilepack_multiplication_execute_args(layer, &args));

  tilepack_multiplication_destroy(layer);
  free(args.scratch);
  free(packed);
  return c[0][0] == 0 && c[1][0] == 19 && c[1][1] == 32 ? 0 : 1;
}

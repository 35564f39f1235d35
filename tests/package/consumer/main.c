// A user's C program, which packs a matrix and multiplies by it.
#include <stdio.h>
#include <stdlib.h>
#include <tilepack/tilepack.h>

static void check(tilepack_status status) {
  if (status == TILEPACK_OK) return;
  fprintf(stderr, "%s\n", tilepack_last_error());
  exit(1);
}

int main(void) {
  const float a[2] = {1, 10};
  const float b[2][3] = {{1, 2, 3}, {4, 5, 6}};
  float c[3] = {0};

  tilepack_transform_desc packing;
  check(tilepack_transform_desc_init(&packing, sizeof packing));
  packing.k = 2;
  packing.n = 3;
  check(tilepack_gemm_preferred_layout(TILEPACK_F32, TILEPACK_F32, NULL, &packing.dst));
  size_t bytes = 0;
  check(tilepack_required_bytes(&packing, &bytes));
  void* packed = malloc(bytes);
  tilepack_transform* pack = NULL;
  check(tilepack_transform_create(&packing, NULL, &pack));
  check(tilepack_transform_execute(pack, b, packed));
  tilepack_transform_destroy(pack);

  tilepack_gemm_desc product;
  check(tilepack_gemm_desc_init(&product, sizeof product));
  product.m = 1;
  product.n = packing.n;
  product.k = packing.k;
  product.b = packing.dst;
  tilepack_multiplication* multiply = NULL;
  check(tilepack_gemm_create(&product, NULL, &multiply));
  check(tilepack_multiplication_scratch_bytes(multiply, &bytes));
  void* scratch = malloc(bytes);
  check(tilepack_multiplication_execute(multiply, a, packed, c, scratch));
  tilepack_multiplication_destroy(multiply);
  free(scratch);
  free(packed);

  // Inside the library this is an exception, so the C++ runtime has to work in a C program.
  packing.k = -4;
  const tilepack_status refusal = tilepack_transform_create(&packing, NULL, &pack);

  printf("%g %g %g\n%s\n", c[0], c[1], c[2], tilepack_last_error());
  return c[0] == 41 && c[1] == 52 && c[2] == 63 && refusal == TILEPACK_INVALID_ARGUMENT ? 0 : 1;
}

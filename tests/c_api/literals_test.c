// Members that a program leaves out, after `_init` or in a literal.
#include <stdlib.h>

#include "tests/c_api/check.h"

static void a_destination_has_the_type_of_its_source(void) {
  tilepack_transform_desc desc;
  CHECK_OK(tilepack_transform_desc_init(&desc, sizeof desc));
  desc.k = desc.n = 2;
  desc.src.type = TILEPACK_BF16;
  size_t bytes = 0;
  CHECK_OK(tilepack_required_bytes(&desc, &bytes));
  CHECK(bytes == 8);
}

static void a_transform_refuses_what_it_would_skip(void) {
  tilepack_transform* packer = created("k=2 n=2 src.type=f32");
  const float src[4] = {1, 2, 3, 4};
  float dst[4] = {0};
  const tilepack_transform_bytes sizes = {sizeof sizes, sizeof src, sizeof dst, 0, 0, 0, 0};
  tilepack_transform_args whole;
  CHECK_OK(tilepack_transform_args_init(&whole, sizeof whole));
  whole.src = src;
  whole.dst = dst;

  tilepack_transform_args args = whole;
  args.window = (tilepack_matrix_window){.n_end = 2};
  CHECK_REFUSED(tilepack_transform_execute_checked(packer, &args, &sizes), INVALID_ARGUMENT,
                "window.k_end is 0");
  CHECK_REFUSED(tilepack_transform_execute_args(packer, &args), INVALID_ARGUMENT,
                "window.k_end is 0");
  args = whole;
  args.scales = src;
  CHECK_REFUSED(tilepack_transform_execute_checked(packer, &args, &sizes), INVALID_ARGUMENT,
                "args.scales is set");
  CHECK_REFUSED(tilepack_transform_execute_args(packer, &args), INVALID_ARGUMENT,
                "args.scales is set");
  CHECK(dst[0] == 0);
  tilepack_transform_destroy(packer);
}

static void check_both_refuse(const tilepack_multiplication* product,
                              const tilepack_gemm_args* args, const char* words) {
  const tilepack_gemm_sizes sizes = {.struct_size = sizeof sizes,
                                     .a_bytes = 4,
                                     .b_bytes = 4,
                                     .c_bytes = 4,
                                     .scratch_bytes = 1 << 20};
  CHECK_REFUSED(tilepack_multiplication_execute_checked(product, args, &sizes), INVALID_ARGUMENT,
                words);
  CHECK_REFUSED(tilepack_multiplication_execute_args(product, args), INVALID_ARGUMENT, words);
}

static void a_product_refuses_what_it_would_skip(void) {
  tilepack_gemm_desc desc;
  CHECK_OK(tilepack_gemm_desc_init(&desc, sizeof desc));
  desc.m = desc.n = desc.k = 1;
  desc.output.clamp = 1;
  tilepack_multiplication* product = NULL;
  CHECK_OK(tilepack_gemm_create(&desc, NULL, &product));
  const float two = 2;
  float c = 77;
  tilepack_gemm_args whole;
  CHECK_OK(tilepack_gemm_args_init(&whole, sizeof whole));
  whole.a = whole.b = &two;
  whole.c = &c;
  whole.scratch = malloc(1 << 20);

  tilepack_gemm_args args = whole;
  args.range = (tilepack_gemm_range){.n_end = 1};
  check_both_refuse(product, &args, "range.m_end is 0");
  args = whole;
  args.output = (tilepack_output_operands){.a_zero_point = 0};
  check_both_refuse(product, &args, "output.clamp_min and output.clamp_max are 0");
  args = whole;
  args.output.bias = &two;
  check_both_refuse(product, &args, "args.output.bias is set");
  CHECK_REFUSED(tilepack_multiplication_execute(product, &two, &two, &c, whole.scratch),
                INVALID_ARGUMENT, "output.clamp is true");
  CHECK(c == 77);
  free(whole.scratch);
  tilepack_multiplication_destroy(product);
}

void literals_suite(void) {
  a_destination_has_the_type_of_its_source();
  a_transform_refuses_what_it_would_skip();
  a_product_refuses_what_it_would_skip();
}

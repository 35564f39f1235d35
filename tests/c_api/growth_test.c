// Callers that were compiled against an older or a newer header.
#include <stdlib.h>
#include <string.h>

#include "tests/c_api/check.h"

#define OLD_DESC_BYTES offsetof(tilepack_transform_desc, kind)
#define GARBAGE 0x55

static bool holds_garbage(const void* object, size_t begin, size_t end) {
  for (size_t i = begin; i < end; ++i) {
    if (((const unsigned char*)object)[i] != GARBAGE) return false;
  }
  return true;
}

// What lies after an old struct would be refused if it were read.
static void an_old_struct_gets_defaults_and_keeps_its_neighbour(void) {
  struct {
    tilepack_options options;
    tilepack_transform_desc desc;
    tilepack_transform_args args;
    tilepack_transform_bytes bytes;
  } old;
  memset(&old, GARBAGE, sizeof old);
  CHECK_OK(tilepack_options_init(&old.options, 16));
  CHECK_OK(tilepack_transform_desc_init(&old.desc, OLD_DESC_BYTES));
  CHECK_OK(tilepack_transform_args_init(&old.args, 24));
  CHECK_OK(tilepack_transform_bytes_init(&old.bytes, 24));

  const uint16_t src[4] = {1, 2, 3, 4};
  uint16_t dst[4] = {0};
  old.args.src = src;
  old.args.dst = dst;
  tilepack_transform* pack = NULL;
  CHECK_OK(tilepack_transform_desc_parse("k=2 n=2 src.type=bf16", &old.desc));
  CHECK_OK(tilepack_transform_create(&old.desc, &old.options, &pack));
  CHECK_OK(tilepack_transform_buffer_bytes(pack, &old.args, &old.bytes));
  CHECK_OK(tilepack_transform_execute_checked(pack, &old.args, &old.bytes));
  tilepack_transform_destroy(pack);

  // A window of zeros, in place of the default, would have been empty.
  CHECK(dst[0] == 1 && dst[1] == 3 && dst[2] == 2 && dst[3] == 4);
  CHECK(old.bytes.struct_size == 24 && old.bytes.dst == sizeof dst);
  CHECK(holds_garbage(&old.options, 16, sizeof old.options));
  CHECK(holds_garbage(&old.desc, OLD_DESC_BYTES, sizeof old.desc));
  CHECK(holds_garbage(&old.args, 24, sizeof old.args));
  CHECK(holds_garbage(&old.bytes, 24, sizeof old.bytes));
}

static void an_old_caller_multiplies(void) {
  struct {
    tilepack_matmul_desc desc;
    tilepack_gemm_args args;
    tilepack_gemm_sizes sizes;
  } old;
  memset(&old, GARBAGE, sizeof old);
  CHECK_OK(tilepack_matmul_desc_init(&old.desc, offsetof(tilepack_matmul_desc, lda)));
  CHECK_OK(tilepack_gemm_args_init(&old.args, 40));
  CHECK_OK(tilepack_gemm_sizes_init(&old.sizes, 40));
  old.desc.m = old.desc.n = 1;
  old.desc.k = 2;
  const float a[2] = {2, 3};
  const float b[2] = {5, 7};
  float c = 0;
  tilepack_multiplication* product = NULL;
  CHECK_OK(tilepack_matmul_create(&old.desc, NULL, &product));
  CHECK_OK(tilepack_multiplication_sizes(product, &old.args, &old.sizes));
  old.args.a = a;
  old.args.b = b;
  old.args.c = &c;
  old.args.scratch = malloc(old.sizes.scratch_bytes + 1);
  CHECK_OK(tilepack_multiplication_execute_checked(product, &old.args, &old.sizes));
  CHECK(c == 31 && holds_garbage(&old.sizes, 40, sizeof old.sizes));
  free(old.args.scratch);
  tilepack_multiplication_destroy(product);
}

static void an_old_struct_never_loses_a_field_in_silence(void) {
  tilepack_transform_desc old;
  CHECK_OK(tilepack_transform_desc_init(&old, OLD_DESC_BYTES));
  CHECK_REFUSED(tilepack_transform_desc_parse("k=2 n=2 src.type=bf16 kind=unpack", &old),
                UNSUPPORTED, "desc.struct_size is 168, but the result sets a field beyond that");
  CHECK(old.k == 0);
}

static void a_new_struct_works_until_a_new_field_is_set(void) {
  struct {
    tilepack_transform_desc known;
    int64_t added[2];
  } newer;
  memset(&newer, GARBAGE, sizeof newer);
  CHECK_OK(tilepack_transform_desc_init(&newer.known, sizeof newer));
  CHECK(newer.known.struct_size == sizeof newer && newer.added[0] == 0 && newer.added[1] == 0);

  size_t bytes = 0;
  newer.added[1] = 7;
  CHECK_REFUSED(tilepack_required_bytes(&newer.known, &bytes), UNSUPPORTED,
                "desc has 7 in byte 280, but this version of the library knows only its first 272");
  CHECK_OK(tilepack_transform_desc_parse("k=2 n=3 src.type=f32", &newer.known));
  CHECK(newer.known.struct_size == sizeof newer && newer.added[1] == 0);
  CHECK_OK(tilepack_required_bytes(&newer.known, &bytes));
  CHECK(bytes == 24);
}

static void a_size_that_no_header_has_is_refused(void) {
  tilepack_transform_desc desc;
  size_t bytes = 0;
  memset(&desc, 0, sizeof desc);
  CHECK_REFUSED(tilepack_required_bytes(&desc, &bytes), INVALID_ARGUMENT,
                "desc.struct_size is 0, but must be a multiple of 8 from 168 to 4096");
  memset(&desc, GARBAGE, sizeof desc);
  CHECK_REFUSED(tilepack_required_bytes(&desc, &bytes), INVALID_ARGUMENT, "desc.struct_size");
  CHECK_REFUSED(tilepack_transform_desc_parse("k=2 n=3 src.type=f32", &desc), INVALID_ARGUMENT,
                "desc.struct_size");
  CHECK_REFUSED(tilepack_transform_desc_init(&desc, sizeof(void*)), INVALID_ARGUMENT, "is 8,");
  CHECK_REFUSED(tilepack_transform_desc_init(&desc, 172), INVALID_ARGUMENT, "is 172,");
  CHECK(holds_garbage(&desc, 0, sizeof desc));
  CHECK_NULL_REFUSED(tilepack_gemm_desc_init(NULL, sizeof(tilepack_gemm_desc)), "desc");
}

void growth_suite(void) {
  an_old_struct_gets_defaults_and_keeps_its_neighbour();
  an_old_caller_multiplies();
  an_old_struct_never_loses_a_field_in_silence();
  a_new_struct_works_until_a_new_field_is_set();
  a_size_that_no_header_has_is_refused();
}

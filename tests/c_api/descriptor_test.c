// A descriptor's defaults, text and arithmetic.
#include <string.h>

#include "tests/c_api/check.h"

static void every_field_goes_to_text_and_back(void) {
  const char* text =
      "k=1 n=2 src.type=f16 src.order=n_by_k src.ld=3 src.nibbles=high_first dst.type=u4 "
      "dst.k_group=4 dst.panel_width=5 dst.ld=6 dst.panel_stride=at_run_time dst.k_align=8 "
      "dst.tail=narrowed dst.k_block=9 dst.last_block=full_stride dst.k_block_stride=10 "
      "dst.column_interleave=11 dst.nibbles=high_first column_sums=true sums_factor=-12 "
      "sums_at=before_data scales.type=bf16 scales.k=13 scales.n=14 scales.transposed=true "
      "scales.ld=15 zero_points.type=u8 zero_points.k=16 gather=s64 kind=unpack";
  const tilepack_transform_desc desc = {
      .struct_size = sizeof desc,
      .k = 1,
      .n = 2,
      .src = {TILEPACK_F16,
              TILEPACK_N_BY_K,
              3,
              TILEPACK_NIBBLES_HIGH_FIRST,
              TILEPACK_FORMAT_PLAIN,
              {0}},
      .dst = {.type = TILEPACK_U4,
              .tail = TILEPACK_TAIL_NARROWED,
              .k_group = 4,
              .panel_width = 5,
              .ld = 6,
              .panel_stride = TILEPACK_AT_RUN_TIME,
              .k_align = 8,
              .k_block = 9,
              .k_block_stride = 10,
              .column_interleave = 11,
              .last_block = TILEPACK_BLOCK_FULL_STRIDE,
              .nibbles = TILEPACK_NIBBLES_HIGH_FIRST,
              .sums_at = TILEPACK_SUMS_BEFORE_DATA},
      .kind = TILEPACK_UNPACK,
      .gather = TILEPACK_INDEX_S64,
      .column_sums = 1,
      .sums_factor = -12,
      .sums_at = TILEPACK_SUMS_BEFORE_DATA,
      .scales = {1, TILEPACK_BF16, 13, 14, 15, 1, 0},
      .zero_points = {1, TILEPACK_U8, 16, TILEPACK_AUTOMATIC, TILEPACK_AUTOMATIC, 0, 0}};
  const tilepack_transform_desc read = parsed(text);
  CHECK(memcmp(&read, &desc, sizeof desc) == 0);

  char line[600] = "untouched";
  size_t needed = 0;
  CHECK_OK(tilepack_transform_desc_print(&desc, NULL, 0, &needed));
  CHECK(needed == strlen(text) + 1);
  CHECK_REFUSED(tilepack_transform_desc_print(&desc, line, needed - 1, NULL), INVALID_BUFFER,
                "but the text needs");
  CHECK_REFUSED(tilepack_transform_desc_print(&desc, NULL, 9, NULL), INVALID_BUFFER,
                "text is null, but capacity is 9");
  CHECK(strcmp(line, "untouched") == 0);
  CHECK_OK(tilepack_transform_desc_print(&desc, line, needed, NULL));
  CHECK(strcmp(line, text) == 0);
}

static void defaults_are_those_of_the_text(void) {
  tilepack_transform_desc desc;
  memset(&desc, 0xAB, sizeof desc);
  CHECK_OK(tilepack_transform_desc_init(&desc, sizeof desc));
  tilepack_transform_desc empty = parsed("k=0 n=0 src.type=f32");
  empty.dst.type = TILEPACK_AUTOMATIC;
  CHECK(memcmp(&desc, &empty, sizeof desc) == 0);
  CHECK(desc.struct_size == sizeof desc && desc.dst.ld == TILEPACK_AUTOMATIC);
  CHECK(desc.sums_factor == 1 && desc.dst.column_interleave == 1);
  CHECK(desc.scales.present == 0 && desc.scales.k == TILEPACK_AUTOMATIC);
}

static void sizes_and_offsets_follow_the_formula(void) {
  const tilepack_transform_desc desc =
      parsed("k=5 n=3 src.type=s8 src.ld=7 dst.ld=16 column_sums=true");
  size_t bytes = 0;
  CHECK_OK(tilepack_required_bytes(&desc, &bytes));
  CHECK(bytes == 64 + 12);
  CHECK_OK(tilepack_source_bytes(&desc, &bytes));
  CHECK(bytes == 28 + 3);
  CHECK_OK(tilepack_padded_bytes(&desc, &bytes));
  CHECK(bytes == 128);
  CHECK_OK(tilepack_column_sums_bytes(&desc, &bytes));
  CHECK(bytes == 12);

  int64_t offset = 0;
  CHECK_OK(tilepack_element_offset(&desc, 4, 2, &offset));
  CHECK(offset == 64 + 8);
  CHECK_REFUSED(tilepack_element_offset(&desc, 5, 0, &offset), INVALID_ARGUMENT, "5");

  int32_t bits = 0;
  CHECK_OK(tilepack_element_bits(TILEPACK_F4_E2M1, &bits));
  CHECK(bits == 4);
  CHECK_REFUSED(tilepack_element_bits(12, &bits), INVALID_ARGUMENT, "type is 12, but must be one");
}

static void a_descriptor_may_be_its_own_result(void) {
  tilepack_transform_desc desc = parsed("k=at_run_time n=20 src.type=bf16 dst.panel_width=16");
  size_t bytes = 0;
  CHECK_REFUSED(tilepack_required_bytes(&desc, &bytes), INVALID_ARGUMENT, "k is at_run_time");

  tilepack_transform_args args;
  CHECK_OK(tilepack_transform_args_init(&args, sizeof args));
  CHECK_REFUSED(tilepack_with_shape(&desc, &args.shape, &desc), INVALID_ARGUMENT, "shape.k is -1");
  args.shape.k = 5;
  CHECK_OK(tilepack_with_shape(&desc, &args.shape, &desc));
  CHECK_OK(tilepack_resolve(&desc, &desc.dst));
  CHECK(desc.k == 5 && desc.dst.k_group == 2 && desc.dst.ld == 16 && desc.dst.panel_stride == 96);
  CHECK_OK(tilepack_inverse(&desc, &desc));
  CHECK(desc.kind == TILEPACK_UNPACK);
}

static void bad_text_changes_nothing(void) {
  tilepack_transform_desc desc = parsed("k=4 n=4 src.type=bf16");
  CHECK_REFUSED(tilepack_transform_desc_parse("k=9 n=9 src.type=f64", &desc), INVALID_ARGUMENT,
                "'f64'");
  CHECK(desc.k == 4);
}

#define CHECK_FIELD_REFUSED(field, value, status, words)                 \
  do {                                                                   \
    tilepack_transform_desc bad = good;                                  \
    bad.field = value;                                                   \
    CHECK_REFUSED(tilepack_required_bytes(&bad, &bytes), status, words); \
  } while (0)

static void a_bad_field_is_named(void) {
  const tilepack_transform_desc good = parsed("k=4 n=4 src.type=s8 dst.type=f32 scales.type=f32");
  size_t bytes = 77;
  CHECK_FIELD_REFUSED(k, -7, INVALID_ARGUMENT, "k is -7");
  CHECK_FIELD_REFUSED(n, INT64_MAX, TOO_LARGE, "n is 9223372036854775807");
  CHECK_FIELD_REFUSED(src.type, -2, INVALID_ARGUMENT, "src.type is -2, but must be one of f32");
  CHECK_FIELD_REFUSED(src.order, 2, INVALID_ARGUMENT, "src.order is 2");
  CHECK_FIELD_REFUSED(src.nibbles, 256, INVALID_ARGUMENT, "src.nibbles is 256");
  CHECK_FIELD_REFUSED(src.reserved[1], 5, UNSUPPORTED, "src.reserved holds 5");
  CHECK_FIELD_REFUSED(dst.type, INT32_MAX, INVALID_ARGUMENT, "dst.type is 2147483647");
  CHECK_FIELD_REFUSED(dst.type, TILEPACK_S32, UNSUPPORTED, "dst.type is s32");
  CHECK_FIELD_REFUSED(dst.tail, 3, INVALID_ARGUMENT, "dst.tail is 3");
  CHECK_FIELD_REFUSED(dst.ld, 3, INVALID_ARGUMENT, "dst.ld is 3, but a panel has 4 columns");
  CHECK_FIELD_REFUSED(dst.last_block, 2, INVALID_ARGUMENT, "dst.last_block is 2");
  CHECK_FIELD_REFUSED(dst.reserved[0], 1, UNSUPPORTED, "dst.reserved holds 1");
  CHECK_FIELD_REFUSED(dst.scales.present, 2, INVALID_ARGUMENT, "dst.scales.present is 2");
  CHECK_FIELD_REFUSED(dst.scales.k, 32, INVALID_ARGUMENT, "dst.scales.present is 0");
  CHECK_FIELD_REFUSED(dst.scales.reserved, 1, UNSUPPORTED, "dst.reserved holds 1");
  CHECK_FIELD_REFUSED(src.format, 6, INVALID_ARGUMENT, "src.format is 6");
  CHECK_FIELD_REFUSED(kind, 4, INVALID_ARGUMENT, "kind is 4");
  CHECK_FIELD_REFUSED(gather, 3, INVALID_ARGUMENT, "gather is 3");
  CHECK_FIELD_REFUSED(column_sums, 2, INVALID_ARGUMENT, "column_sums is 2, but must be 0 or 1");
  CHECK_FIELD_REFUSED(sums_at, 3, INVALID_ARGUMENT, "sums_at is 3");
  CHECK_FIELD_REFUSED(reserved, 1, UNSUPPORTED, "desc.reserved holds 1");
  CHECK_FIELD_REFUSED(scales.type, 12, INVALID_ARGUMENT, "scales.type is 12");
  CHECK_FIELD_REFUSED(scales.transposed, -1, INVALID_ARGUMENT, "scales.transposed is -1");
  CHECK_FIELD_REFUSED(zero_points.present, 2, INVALID_ARGUMENT, "zero_points.present is 2");
  CHECK(bytes == 77);
}

static void a_null_descriptor_or_result_is_named(void) {
  tilepack_transform_desc desc = parsed("k=4 n=4 src.type=bf16");
  const tilepack_run_time_shape shape = TILEPACK_AUTOMATIC_SHAPE;
  CHECK(tilepack_with_shape(&desc, &shape, &desc) == TILEPACK_OK);
  size_t bytes = 0;
  CHECK_REFUSED(tilepack_transform_desc_parse(NULL, &desc), INVALID_ARGUMENT, "text is null");
  CHECK_REFUSED(tilepack_transform_desc_parse("k=1 n=1 src.type=s8", NULL), INVALID_ARGUMENT,
                "desc is null");
  CHECK_REFUSED(tilepack_transform_desc_print(NULL, NULL, 0, &bytes), INVALID_ARGUMENT,
                "desc is null");
  CHECK_REFUSED(tilepack_resolve(NULL, &desc.dst), INVALID_ARGUMENT, "desc is null");
  CHECK_REFUSED(tilepack_resolve(&desc, NULL), INVALID_ARGUMENT, "resolved is null");
  CHECK_REFUSED(tilepack_with_shape(&desc, NULL, &desc), INVALID_ARGUMENT, "shape is null");
  CHECK_REFUSED(tilepack_with_shape(&desc, &shape, NULL), INVALID_ARGUMENT, "fixed is null");
  CHECK_REFUSED(tilepack_inverse(&desc, NULL), INVALID_ARGUMENT, "inverse is null");
  CHECK_REFUSED(tilepack_element_bits(TILEPACK_S8, NULL), INVALID_ARGUMENT, "bits is null");
  CHECK_REFUSED(tilepack_element_offset(&desc, 0, 0, NULL), INVALID_ARGUMENT, "offset is null");
  CHECK_REFUSED(tilepack_source_bytes(NULL, &bytes), INVALID_ARGUMENT, "desc is null");
  CHECK_REFUSED(tilepack_padded_bytes(&desc, NULL), INVALID_ARGUMENT, "bytes is null");
}

void descriptor_suite(void) {
  every_field_goes_to_text_and_back();
  defaults_are_those_of_the_text();
  sizes_and_offsets_follow_the_formula();
  a_descriptor_may_be_its_own_result();
  bad_text_changes_nothing();
  a_bad_field_is_named();
  a_null_descriptor_or_result_is_named();
}

// The version, the CPU, the last error, and running out of memory.
#include <pthread.h>
#include <string.h>

#include "tests/c_api/check.h"

static void the_cpu_query_agrees_with_what_runs(void) {
  int32_t best = -1;
  int32_t selected = -1;
  CHECK_OK(tilepack_best_isa(&best));
  CHECK(tilepack_isa_name(best) != NULL && best != TILEPACK_ISA_BEST);
  CHECK((best == TILEPACK_ISA_AMX) == (tilepack_why_no_amx() == NULL));
  tilepack_transform* pack = created("k=4 n=4 src.type=bf16");
  CHECK_OK(tilepack_transform_selected_isa(pack, &selected));
  CHECK(selected <= best && (selected >= TILEPACK_ISA_AVX2) == (best >= TILEPACK_ISA_AVX2));
  tilepack_transform_destroy(pack);

  CHECK(strcmp(tilepack_isa_name(TILEPACK_ISA_AVX512_BF16), "avx512_bf16") == 0);
  CHECK(tilepack_isa_name(11) == NULL);
  CHECK_NULL_REFUSED(tilepack_best_isa(NULL), "level");
}

static void* fail_in_another_way(void* unused) {
  int32_t bits = 0;
  CHECK(strcmp(tilepack_last_error(), "") == 0);
  CHECK_REFUSED(tilepack_element_bits(99, &bits), INVALID_ARGUMENT, "type is 99");
  return unused;
}

static void the_last_error_outlives_successes_and_other_threads(void) {
  int32_t bits = 0;
  CHECK_REFUSED(tilepack_element_bits(42, &bits), INVALID_ARGUMENT, "type is 42");
  const char* message = tilepack_last_error();
  pthread_t other;
  CHECK(pthread_create(&other, NULL, fail_in_another_way, NULL) == 0);
  CHECK(pthread_join(other, NULL) == 0);
  CHECK_OK(tilepack_element_bits(TILEPACK_S8, &bits));
  CHECK(strstr(message, "type is 42") != NULL && strcmp(tilepack_last_error(), message) == 0);
}

static void a_long_message_keeps_its_rule_and_whole_characters(const char* start) {
  char text[5000] = {0};
  size_t length = strlen(start);
  memcpy(text, start, length + 1);
  for (; length < 4000; length += 3) memcpy(text + length, "\xE2\x82\xAC", 4);
  tilepack_transform_desc desc = parsed("k=4 n=4 src.type=bf16");
  CHECK_REFUSED(tilepack_transform_desc_parse(text, &desc), INVALID_ARGUMENT,
                "' is not a field=value pair");
  CHECK(strstr(tilepack_last_error(), "\xE2\x82\xAC...\xE2\x82\xAC") != NULL);
}

static tilepack_status make_a_transform(void) {
  tilepack_transform_desc desc;
  tilepack_transform* pack = NULL;
  tilepack_status status = tilepack_transform_desc_init(&desc, sizeof desc);
  if (status == TILEPACK_OK) status = tilepack_transform_desc_parse("k=9 n=9 src.type=s8", &desc);
  if (status == TILEPACK_OK) status = tilepack_transform_create(&desc, NULL, &pack);
  tilepack_transform_destroy(pack);
  return status;
}

static tilepack_status make_a_multiplication(void) {
  tilepack_matmul_desc desc;
  tilepack_multiplication* product = NULL;
  CHECK_OK(tilepack_matmul_desc_init(&desc, sizeof desc));
  desc.m = desc.n = desc.k = 9;
  const tilepack_status status = tilepack_matmul_create(&desc, NULL, &product);
  tilepack_multiplication_destroy(product);
  return status;
}

// Memory runs out later and later, until there is enough.
static void running_out_of_memory_is_a_status(tilepack_status (*make)(void)) {
  long allowed = 0;
  for (;; allowed += 1 + allowed / 64) {
    allow_allocations(allowed);
    const tilepack_status status = make();
    allow_allocations(-1);
    if (status == TILEPACK_OK) break;
    CHECK_REFUSED(status, OUT_OF_MEMORY, "out of memory");
    if (status != TILEPACK_OUT_OF_MEMORY) break;
  }
  CHECK(allowed > 0);
}

void library_suite(void) {
  CHECK(strcmp(tilepack_version(), EXPECTED_VERSION) == 0);
  running_out_of_memory_is_a_status(make_a_transform);
  running_out_of_memory_is_a_status(make_a_multiplication);
  the_cpu_query_agrees_with_what_runs();
  the_last_error_outlives_successes_and_other_threads();
  a_long_message_keeps_its_rule_and_whole_characters("");
  a_long_message_keeps_its_rule_and_whole_characters("x");
}

// TILEPACK_MAX_ISA is "mmx".
void bad_environment_suite(void) {
  int32_t level = 0;
  CHECK_REFUSED(tilepack_best_isa(&level), INVALID_ARGUMENT, "TILEPACK_MAX_ISA: 'mmx'");
  CHECK_REFUSED(make_a_transform(), INVALID_ARGUMENT, "TILEPACK_MAX_ISA: 'mmx'");
  CHECK_REFUSED(make_a_multiplication(), INVALID_ARGUMENT, "TILEPACK_MAX_ISA: 'mmx'");
  CHECK(tilepack_why_no_amx() != NULL);
}

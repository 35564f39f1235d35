// Runs the suite that the command line names.
#include "tests/c_api/check.h"

#include <stdio.h>
#include <string.h>

static int failed_checks;

void check_true(bool holds, const char* condition, const char* file, int line) {
  if (holds) return;
  ++failed_checks;
  printf("%s:%d: not true: %s\n", file, line, condition);
  fflush(stdout);
}

void check_status(tilepack_status actual, tilepack_status expected, const char* words,
                  const char* file, int line) {
  if (actual == expected && strstr(tilepack_last_error(), words) != NULL) return;
  ++failed_checks;
  printf("%s:%d: status %d and \"%s\", but expected %d and \"%s\"\n", file, line, actual,
         tilepack_last_error(), expected, words);
  fflush(stdout);
}

tilepack_transform_desc parsed(const char* text) {
  tilepack_transform_desc desc;
  CHECK_OK(tilepack_transform_desc_init(&desc, sizeof desc));
  CHECK_OK(tilepack_transform_desc_parse(text, &desc));
  return desc;
}

tilepack_transform* created(const char* text) {
  const tilepack_transform_desc desc = parsed(text);
  tilepack_transform* transform = NULL;
  CHECK_OK(tilepack_transform_create(&desc, NULL, &transform));
  return transform;
}

int main(int argc, char** argv) {
  static const struct {
    const char* name;
    void (*run)(void);
  } suites[] = {{"abi", abi_suite},
                {"bad_environment", bad_environment_suite},
                {"descriptor", descriptor_suite},
                {"gemm", gemm_suite},
                {"growth", growth_suite},
                {"library", library_suite},
                {"literals", literals_suite},
                {"transform", transform_suite}};
  for (size_t i = 0; argc == 2 && i < sizeof suites / sizeof *suites; ++i) {
    if (strcmp(argv[1], suites[i].name) != 0) continue;
    suites[i].run();
    return failed_checks == 0 ? 0 : 1;
  }
  fputs("Usage: c_api_tests SUITE\n", stderr);
  return 2;
}

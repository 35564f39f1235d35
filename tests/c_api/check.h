// What the C tests share. A failed check prints its line, and the suite goes on.
#pragma once

#include <stdbool.h>
#include <tilepack/tilepack.h>

#define CHECK(condition) check_true(condition, #condition, __FILE__, __LINE__)
#define CHECK_OK(call) check_status(call, TILEPACK_OK, "", __FILE__, __LINE__)
// `words` must be part of the message.
#define CHECK_REFUSED(call, status, words) \
  check_status(call, TILEPACK_##status, words, __FILE__, __LINE__)
#define CHECK_NULL_REFUSED(call, name) CHECK_REFUSED(call, INVALID_ARGUMENT, name " is null")

void check_true(bool holds, const char* condition, const char* file, int line);
void check_status(tilepack_status actual, tilepack_status expected, const char* words,
                  const char* file, int line);

tilepack_transform_desc parsed(const char* text);
tilepack_transform* created(const char* text);

// Makes `operator new` throw once `count` more calls have succeeded. With -1 it never does.
void allow_allocations(long count);

void abi_suite(void);
void bad_environment_suite(void);
void descriptor_suite(void);
void gemm_suite(void);
void growth_suite(void);
void library_suite(void);
void literals_suite(void);
void transform_suite(void);

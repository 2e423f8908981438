// Tests run the real program, as a user would, in a fresh folder that is the current one.
#pragma once

#include "base/files.h"
#include "base/process.h"

#include <setjmp.h>

#include <cmocka.h>

int enter_scratch(void **state);
int leave_scratch(void **state);
#define SCRATCH_TEST(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)

// Holds every string that these helpers return, until the test ends.
TmArena *scratch_arena(void);
#define TEXT(...) tm_format(scratch_arena(), __VA_ARGS__)

// Makes the file's folders too.
void put(const char *path, const char *text);
const char *get(const char *path);

typedef struct {
  int status;
  const char *out, *err;
} Result;

// Runs a shell command, in which `tensormod` is the program under test.
Result shell(const char *format, ...) TM_PRINTF(1);

void expect_contains(const char *text, const char *part, const char *file, int line);
void expect_status(Result result, int status, const char *file, int line);
#define assert_contains(text, part) expect_contains(text, part, __FILE__, __LINE__)
#define assert_status(result, status) expect_status(result, status, __FILE__, __LINE__)

// How often `part` stands in `text`.
size_t count_of(const char *text, const char *part);

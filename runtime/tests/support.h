// Helpers for the cmocka tests. Tensors passed through `ok` are released after each test.
#ifndef TMR_TESTS_SUPPORT_H
#define TMR_TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <tmr/tmr.h>

#ifdef __cplusplus
extern "C" {
#endif
#include <cmocka.h>

extern TmrError err;

// Fails the test with the runtime's message unless the call succeeded.
TmrTensor *ok(TmrTensor *result);
void must(bool succeeded);
// Releases what `ok` has kept, and restores the default settings.
int clean_up(void **state);

#define TEST(function) cmocka_unit_test_teardown(function, clean_up)
#define assert_fails(call, expected_kind, words)                                                   \
  do {                                                                                             \
    assert_false(call);                                                                            \
    assert_error(expected_kind, words);                                                            \
  } while (0)
#define assert_invalid(call, words) assert_fails(call, TMR_ERROR_INVALID, words)

void assert_error(TmrErrorKind kind, const char *words);
void assert_ints(TmrInts actual, TmrInts expected);
// Compares the elements in row-major order.
void assert_values(TmrTensor *x, TmrInts expected);

// A float tensor whose storage holds 0, 1, 2 and so on.
TmrTensor *counting(TmrInts sizes, TmrInts strides);
// A seeded number from 0 up to, but not including, `end`.
int64_t below(int64_t end);

#ifdef __cplusplus
}
#endif
#endif

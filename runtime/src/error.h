#ifndef TMR_SRC_ERROR_H
#define TMR_SRC_ERROR_H

#include <inttypes.h>
#include <tmr/tmr.h>

#ifdef __cplusplus
extern "C" {
#endif

__attribute__((cold, format(printf, 3, 4))) void tmr_set_error(TmrError *err, TmrErrorKind kind,
                                                               const char *format, ...);

// These are false, so that `return TMR_INVALID(...)` reads as the failure that it is.
#define TMR_FAIL(err, kind, ...) (tmr_set_error(err, kind, __VA_ARGS__), false)
#define TMR_INVALID(err, ...) TMR_FAIL(err, TMR_ERROR_INVALID, __VA_ARGS__)
#define TMR_UNSUPPORTED(err, ...) TMR_FAIL(err, TMR_ERROR_UNSUPPORTED, __VA_ARGS__)
// The same for functions that return a pointer.
#define TMR_INVALID_NULL(err, ...) (tmr_set_error(err, TMR_ERROR_INVALID, __VA_ARGS__), NULL)

typedef struct {
  char text[96];
} TmrIntsText;

// "[2, 3]", for messages.
TmrIntsText tmr_ints_text(TmrInts ints);
// malloc that reports failure.
void *tmr_malloc(size_t bytes, TmrError *err);

#ifdef __cplusplus
}
#endif
#endif

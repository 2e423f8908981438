#include "support.h"

#include <string.h>

enum { MOST_KEPT = 4096 };

TmrError err;
static TmrTensor *kept[MOST_KEPT];
static int kept_count;

void must(bool succeeded) {
  if (!succeeded) fail_msg("%s", err.message);
}

TmrTensor *ok(TmrTensor *result) {
  must(result != NULL);
  assert_true(kept_count < MOST_KEPT);
  return kept[kept_count++] = result;
}

int clean_up(void **state) {
  (void)state;
  while (kept_count) tmr_release(kept[--kept_count]);
  tmr_set_torch_release(TMR_TORCH_CURRENT);
  tmr_set_checking(false);
  return 0;
}

void assert_error(TmrErrorKind kind, const char *words) {
  if (err.kind != kind || !strstr(err.message, words))
    fail_msg("expected error %d with \"%s\", got %d: %s", kind, words, err.kind, err.message);
}

void assert_ints(TmrInts actual, TmrInts expected) {
  assert_int_equal(actual.count, expected.count);
  for (size_t i = 0; i < actual.count; i++) assert_int_equal(actual.data[i], expected.data[i]);
}

void assert_values(TmrTensor *x, TmrInts expected) {
  TmrOptions plain = {.dtype = TMR_INT64, .device = {TMR_CPU, -1}};
  TmrTensor *values = ok(tmr_to(x, plain, true, TMR_CONTIGUOUS, &err));
  assert_ints((TmrInts){tmr_storage_data(values->storage), (size_t)values->numel}, expected);
}

TmrTensor *counting(TmrInts sizes, TmrInts strides) {
  TmrTensor *x = ok(tmr_empty_strided(sizes, strides, (TmrOptions){0}, &err));
  float *data = tmr_storage_data(x->storage);
  for (size_t i = 0; i < tmr_storage_bytes(x->storage) / sizeof *data; i++) data[i] = (float)i;
  return x;
}

int64_t below(int64_t end) {
  static uint64_t state = 1;
  state = state * 6364136223846793005U + 1442695040888963407U;
  return (int64_t)((state >> 33) % (uint64_t)end);
}

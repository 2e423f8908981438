// The tuned copy kernels of one device against the obvious loop: test_copy cpu|cuda.
#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_RANK = 4, SKIPPED = 77 };

static TmrDevice device = {TMR_CPU, -1};
static const TmrDtype dtypes[] = {TMR_UINT8, TMR_HALF, TMR_FLOAT, TMR_DOUBLE};

typedef struct {
  size_t rank;
  int64_t sizes[MOST_RANK];
  int order[MOST_RANK]; // The source's dimensions, innermost first.
} Change;

// A flat tensor of noise, and the strides and offset of a view of it.
typedef struct {
  TmrTensor *flat;
  int64_t strides[MOST_RANK], offset;
} Side;

static Side make_side(const Change *change, const int order[], TmrDtype dtype, bool ragged) {
  Side side = {.offset = ragged ? below(9) : 0};
  int64_t product = 1;
  for (size_t i = 0; i < change->rank; i++) {
    side.strides[order[i]] = product;
    product = product * change->sizes[order[i]] + (ragged && below(3) == 0 ? below(5) : 0);
  }
  side.flat = ok(tmr_empty(TMR_INTS(side.offset + product), (TmrOptions){.dtype = dtype}, &err));
  uint8_t *bytes = tmr_storage_data(side.flat->storage);
  uint32_t noise = (uint32_t)below(1 << 30);
  for (size_t i = 0, count = tmr_storage_bytes(side.flat->storage); i < count; i++)
    bytes[i] = (noise = noise * 1664525 + 1013904223) >> 24;
  return side;
}

static TmrTensor *moved(TmrTensor *x, TmrDevice to) {
  return ok(tmr_to(x, (TmrOptions){.device = to}, true, TMR_PRESERVE, &err));
}

static TmrTensor *view_of(TmrTensor *flat, const Side *side, const Change *change) {
  return ok(tmr_as_strided(flat, (TmrInts){change->sizes, change->rank},
                           (TmrInts){side->strides, change->rank}, side->offset, &err));
}

static void copy_obviously(char *to, const char *from, const Side *sides[2], const Change *change,
                           size_t dim, size_t size) {
  for (int64_t i = 0; i < change->sizes[dim]; i++) {
    char *target = to + i * sides[0]->strides[dim] * size;
    const char *source = from + i * sides[1]->strides[dim] * size;
    if (dim + 1 < change->rank)
      copy_obviously(target, source, sides, change, dim + 1, size);
    else
      for (size_t byte = 0; byte < size; byte++) target[byte] = source[byte];
  }
}

// The whole storage is compared, so a write into a gap fails too.
static void check_change(const Change *change, TmrDtype dtype, bool ragged) {
  int row_major[MOST_RANK];
  for (size_t i = 0; i < change->rank; i++) row_major[i] = (int)(change->rank - 1 - i);
  Side to = make_side(change, row_major, dtype, ragged);
  Side from = make_side(change, change->order, dtype, ragged);
  tmr_set_checking(true);
  TmrTensor *target = moved(to.flat, device);
  must(tmr_copy(view_of(target, &to, change), view_of(moved(from.flat, device), &from, change),
                &err));
  size_t size = tmr_dtype_size(dtype);
  char *expected = tmr_storage_data(to.flat->storage);
  copy_obviously(expected + to.offset * size,
                 (char *)tmr_storage_data(from.flat->storage) + from.offset * size,
                 (const Side *[]){&to, &from}, change, 0, size);
  if (memcmp(tmr_storage_data(moved(target, to.flat->device)->storage), expected,
             tmr_storage_bytes(to.flat->storage)) != 0)
    fail_msg("wrong copy of %s [%d, %d, %d, %d]", tmr_dtype_name(dtype), (int)change->sizes[0],
             (int)change->sizes[1], (int)change->sizes[2], (int)change->sizes[3]);
  must(tmr_check_guards(&err));
  clean_up(NULL);
}

static void random_layouts(void **state) {
  (void)state;
  for (int trial = 0; trial < 1500; trial++) {
    Change change = {.rank = 1 + (size_t)below(MOST_RANK)};
    int64_t room = 40000;
    for (size_t d = 0; d < change.rank; d++) {
      int64_t choices[] = {1 + below(9), 1 + below(40), 16 << below(4), 1 + below(700), 1024};
      int64_t size = choices[below(5)];
      room /= change.sizes[d] = size <= room ? size : 1 + below(room < 4 ? room : 4);
      size_t other = (size_t)below((int64_t)d + 1);
      change.order[d] = change.order[other];
      change.order[other] = (int)d;
    }
    check_change(&change, dtypes[trial % 4], below(2));
  }
}

static void every_channel_count(void **state) {
  (void)state;
  for (int64_t channels = 2; channels <= 33; channels++)
    for (int i = 0; i < 8; i++) {
      int64_t pixels = i < 4 ? 2512 : 2507;
      check_change(&(Change){3, {2, pixels, channels}, {1, 2, 0}}, dtypes[i % 4], false);
      check_change(&(Change){3, {2, channels, pixels}, {1, 2, 0}}, dtypes[i % 4], false);
    }
}

// Large enough to be threaded and written past the cache.
static void large_transpositions(void **state) {
  (void)state;
  tmr_set_threads(3);
  const int64_t shapes[][2] = {{1024, 1024}, {1031, 1543}, {3001, 197}, {9, 5003}, {4099, 11}};
  for (int i = 0; i < 10; i++) {
    TmrDtype dtype = dtypes[i % 4];
    const int64_t *shape = shapes[i % 5];
    int64_t batch = (8 << 20) / (shape[0] * shape[1] * (int64_t)tmr_dtype_size(dtype)) + 1;
    check_change(&(Change){3, {batch, shape[0], shape[1]}, {1, 2, 0}}, dtype, i % 3 == 2);
  }
}

int main(int argc, char **argv) {
  if (argc > 1 && strcmp(argv[1], "cuda") == 0) device.type = TMR_CUDA;
  if (device.type == TMR_CUDA && tmr_cuda_device_count() == 0) {
    puts("skipped: there is no GPU");
    return SKIPPED;
  }
  const struct CMUnitTest tests[] = {TEST(random_layouts), TEST(every_channel_count),
                                     TEST(large_transpositions)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

// The tuned copy kernels of one device against the obvious loop: test_copy cpu|cuda.
#include "support.h"

#include <sanitizer/asan_interface.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
  MOST_RANK = 4,
  SKIPPED = 77,
  TILED_ELEMENTS = 1 << 16, // The GPU copies fewer without tiles.
};

static TmrDevice device = {TMR_CPU, -1};
static const TmrDtype dtypes[] = {TMR_UINT8, TMR_HALF, TMR_FLOAT, TMR_DOUBLE};

typedef struct {
  size_t rank;
  int64_t sizes[MOST_RANK];
  int order[MOST_RANK]; // The source's dimensions, innermost first.
} Change;

// The strides and offset of a view.
typedef struct {
  int64_t strides[MOST_RANK], offset;
} Side;

static Side make_side(const Change *change, const int order[], bool ragged) {
  Side side = {.offset = ragged ? below(9) : 0};
  int64_t product = 1;
  for (size_t i = 0; i < change->rank; i++) {
    side.strides[order[i]] = product;
    product = product * change->sizes[order[i]] + (ragged && below(3) == 0 ? below(5) : 0);
  }
  return side;
}

// A flat tensor that ends with the view's last element.
static TmrTensor *noise_under(const Side *side, const Change *change, TmrDtype dtype) {
  int64_t length = side->offset + 1;
  for (size_t d = 0; d < change->rank; d++) length += (change->sizes[d] - 1) * side->strides[d];
  TmrTensor *flat = ok(tmr_empty(TMR_INTS(length), (TmrOptions){.dtype = dtype}, &err));
  uint8_t *bytes = tmr_storage_data(flat->storage);
  uint32_t noise = (uint32_t)below(1 << 30);
  for (size_t i = 0, count = tmr_storage_bytes(flat->storage); i < count; i++)
    bytes[i] = (noise = noise * 1664525 + 1013904223) >> 24;
  return flat;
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

// The whole storage is compared, so a write into a gap fails too. The source has no guards, so that
// the sanitizers see a read outside it.
static void check_sides(const Change *change, Side to, Side from, TmrDtype dtype) {
  size_t size = tmr_dtype_size(dtype);
  TmrTensor *to_flat = noise_under(&to, change, dtype),
            *from_flat = noise_under(&from, change, dtype);
  TmrTensor *source = moved(from_flat, device);
#ifdef TMR_HOST_GPU
  ASAN_POISON_MEMORY_REGION(tmr_storage_data(source->storage), from.offset * size);
#endif
  tmr_set_checking(true);
  TmrTensor *target = moved(to_flat, device);
  must(tmr_copy(view_of(target, &to, change), view_of(source, &from, change), &err));
  char *expected = tmr_storage_data(to_flat->storage);
  copy_obviously(expected + to.offset * size,
                 (char *)tmr_storage_data(from_flat->storage) + from.offset * size,
                 (const Side *[]){&to, &from}, change, 0, size);
  if (memcmp(tmr_storage_data(moved(target, to_flat->device)->storage), expected,
             tmr_storage_bytes(to_flat->storage)) != 0)
    fail_msg("wrong copy of %s [%d, %d, %d, %d]", tmr_dtype_name(dtype), (int)change->sizes[0],
             (int)change->sizes[1], (int)change->sizes[2], (int)change->sizes[3]);
  must(tmr_check_guards(&err));
  clean_up(NULL);
}

static void check_change(const Change *change, TmrDtype dtype, bool ragged) {
  int row_major[MOST_RANK];
  for (size_t i = 0; i < change->rank; i++) row_major[i] = (int)(change->rank - 1 - i);
  Side to = make_side(change, row_major, ragged);
  check_sides(change, to, make_side(change, change->order, ragged), dtype);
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

// Short, or a multiple of 16, or near the end of a tile, or any.
static int64_t matrix_side(void) {
  int64_t choices[] = {2 + below(18), 16 * (1 + below(20)), (32 << below(6)) - 2 + below(20),
                       2 + below(600)};
  return choices[below(4)];
}

// Packed, or padded to a multiple of 16, or padded by any amount.
static int64_t pitch_over(int64_t length) {
  int64_t choices[] = {length, length, (length + 15) / 16 * 16, length + below(40)};
  return choices[below(4)];
}

static void pitches_and_offsets(void **state) {
  (void)state;
  const char *asked = getenv("TMR_TRANSPOSITIONS");
  for (long trial = 0, trials = asked ? atol(asked) : 400; trial < trials; trial++) {
    int64_t rows = matrix_side(), columns = matrix_side();
    if (rows * columns < TILED_ELEMENTS / 16 && below(2))
      *(rows > columns ? &rows : &columns) += 4096;
    if (rows * columns > 4 * TILED_ELEMENTS) columns = 4 * TILED_ELEMENTS / rows;
    Change change = {3, {TILED_ELEMENTS / (rows * columns) + 1, columns, rows}, {0}};
    // The source's rows may also overlap, and its matrices may be one and the same.
    int64_t to_pitch = pitch_over(rows);
    int64_t from_pitch = below(16) ? pitch_over(columns) : 2 + below(columns);
    Side to = {{pitch_over(to_pitch * columns), to_pitch, 1}, below(2) ? below(33) : 0};
    Side from = {{below(16) ? pitch_over(from_pitch * rows) : 0, 1, from_pitch},
                 below(2) ? below(33) : 0};
    check_sides(&change, to, from, dtypes[trial % 4]);
  }
}

static void every_channel_count(void **state) {
  (void)state;
  for (int64_t channels = 2; channels <= 33; channels++)
    for (int i = 0; i < 8; i++) {
      int64_t pixels = i < 4 ? 2512 : 2507, batch = TILED_ELEMENTS / (pixels * channels) + 1;
      check_change(&(Change){3, {batch, pixels, channels}, {1, 2, 0}}, dtypes[i % 4], false);
      check_change(&(Change){3, {batch, channels, pixels}, {1, 2, 0}}, dtypes[i % 4], false);
    }
}

// Large enough that a thread of the GPU takes several units.
static void large_swaps(void **state) {
  (void)state;
  check_change(&(Change){3, {401, 37, 21}, {2, 0, 1}}, TMR_HALF, false);
  check_change(&(Change){3, {1201, 37, 21}, {2, 0, 1}}, TMR_UINT8, true);
  check_change(&(Change){3, {1201, 37, 48}, {2, 0, 1}}, TMR_FLOAT, false);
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
  const struct CMUnitTest tests[] = {TEST(random_layouts), TEST(pitches_and_offsets),
                                     TEST(large_swaps), TEST(every_channel_count),
                                     TEST(large_transpositions)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

// Runs the runtime's views and resizes with arbitrary arguments, then reads and writes the results.
#include "tests/fuzz/target.h"

#include <tmr/tmr.h>

enum { MOST_STEPS = 24, MOST_ELEMENTS = 1 << 14, LONGEST_LIST = TMR_MAX_RANK + 2 };

typedef struct {
  const uint8_t *at, *end;
} Input;

static uint8_t next_byte(Input *input) { return input->at < input->end ? *input->at++ : 0; }

// Mostly small, and sometimes at the edge of what fits. Nothing between, which could be allocated.
static int64_t next_number(Input *input) {
  static const int64_t edges[] = {INT64_MAX,     INT64_MIN,     INT64_MAX / 2,
                                  INT64_MIN + 1, INT64_MAX / 3, -1000};
  uint8_t byte = next_byte(input);
  return byte >= 250 ? edges[byte - 250] : byte % 7 - 2;
}

static TmrInts next_list(Input *input, int64_t *storage) {
  uint8_t byte = next_byte(input);
  size_t count = byte >= 250 ? LONGEST_LIST - byte % 4 : byte % 6;
  for (size_t i = 0; i < count; i++) storage[i] = next_number(input);
  return (TmrInts){storage, count};
}

static bool is_modest(TmrInts sizes) {
  double count = 1;
  for (size_t i = 0; i < sizes.count; i++) count *= (double)sizes.data[i];
  return count <= MOST_ELEMENTS || count >= 0x1p63;
}

static TmrTensor *step(Input *input, TmrTensor *x, TmrError *err) {
  int64_t first_storage[LONGEST_LIST], second_storage[LONGEST_LIST];
  uint8_t operation = next_byte(input);
  TmrFormat format = (TmrFormat)(next_byte(input) % (TMR_CHANNELS_LAST_3D + 1));
  int64_t a = next_number(input), b = next_number(input), c = next_number(input);
  switch (operation % 13) {
  case 0: return tmr_view(x, next_list(input, first_storage), err);
  case 1: return tmr_permute(x, next_list(input, first_storage), err);
  case 2: return tmr_expand(x, next_list(input, first_storage), err);
  case 3: return tmr_transpose(x, a, b, err);
  case 4: return tmr_slice(x, a, b, c, next_number(input), err);
  case 5: return tmr_narrow(x, a, b, c, err);
  case 6: return tmr_select(x, a, b, err);
  case 7: return tmr_squeeze(x, a, err);
  case 8: return tmr_unsqueeze(x, a, err);
  case 9: return tmr_restride(x, format, err) ? tmr_retain(x) : NULL;
  case 10:
    return x->numel <= MOST_ELEMENTS ? tmr_reshape(x, next_list(input, first_storage), err)
                                     : tmr_retain(x);
  default: break;
  }
  TmrInts sizes = next_list(input, first_storage);
  if (operation % 13 == 11)
    return tmr_as_strided(x, sizes, next_list(input, second_storage), a, err);
  return !is_modest(sizes) || x->offset > MOST_ELEMENTS || tmr_resize(x, sizes, format, err)
             ? tmr_retain(x)
             : NULL;
}

// Whatever was accepted can be copied and filled, or says why not. The sanitizers watch the memory.
static void touch(TmrTensor *x) {
  TmrError err;
  TmrTensor *copy = x->numel <= MOST_ELEMENTS ? tmr_clone(x, TMR_PRESERVE, &err) : NULL;
  if (!copy) return;
  bool equal = false;
  REQUIRE(tmr_is_dense(copy) && tmr_equal(x, copy, &equal, &err) && equal);
  tmr_fill(x, (TmrFill){.kind = TMR_FILL_ZEROS}, &err);
  tmr_release(copy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  Input input = {data, data + size};
  TmrError err;
  TmrTensor *flat = tmr_arange(tmr_int(0), tmr_int(48), tmr_int(1), (TmrOptions){0}, &err),
            *x = tmr_view(flat, TMR_INTS(2, 3, 4, 2), &err);
  tmr_release(flat);
  for (int i = 0; i < MOST_STEPS && input.at < input.end; i++) {
    err.message[0] = 0;
    TmrTensor *next = step(&input, x, &err);
    REQUIRE(next || err.message[0]);
    if (next) {
      tmr_release(x);
      x = next;
    }
    touch(x);
  }
  tmr_release(x);
  return 0;
}

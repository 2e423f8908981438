// Copies: by tiles where the layouts cross, and otherwise run by run.
#include "kernels.h"
#include "transpose.h"

TMR_ALWAYS_INLINE void move_each(char *to, int64_t to_step, const char *from, int64_t from_step,
                                 int64_t count, int64_t size) {
  if (from_step == 0 && to_step == size && size <= 8) {
    // Read once, the repeated element can be stored a vector at a time.
    char element[8];
    memcpy(element, from, (size_t)size);
    for (int64_t i = 0; i < count; i++) memcpy(to + i * size, element, (size_t)size);
    return;
  }
  for (int64_t i = 0; i < count; i++) tmr_move_bytes(to + i * to_step, from + i * from_step, size);
}

void tmr_move_strided(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t count,
                      int64_t size) {
  switch (size) {
  case 1: move_each(to, to_step, from, from_step, count, 1); break;
  case 2: move_each(to, to_step, from, from_step, count, 2); break;
  case 4: move_each(to, to_step, from, from_step, count, 4); break;
  case 8: move_each(to, to_step, from, from_step, count, 8); break;
  default: move_each(to, to_step, from, from_step, count, size);
  }
}

static void copy_runs(const void *context, int64_t begin, int64_t end) {
  const TmrLoop *loop = context;
  int64_t size = loop->operands[0].item_size;
  int64_t to_step = loop->operands[0].strides[0] * size;
  int64_t from_step = loop->operands[1].strides[0] * size;
  TmrCursor at;
  for (tmr_cursor_start(&at, loop, 2, begin, end); at.length; tmr_cursor_next(&at, 2)) {
    if (to_step == size && from_step == size)
      tmr_move_bytes(at.data[0], at.data[1], at.length * size);
    else
      tmr_move_strided(at.data[0], to_step, at.data[1], from_step, at.length, size);
  }
}

bool tmr_cpu_copy(int gpu, const TmrLoop *loop, TmrError *err) {
  (void)gpu, (void)err;
  if (loop->operands[0].dtype != loop->operands[1].dtype)
    tmr_cpu_convert(loop);
  else if (!tmr_copy_by_tiles(loop))
    tmr_parallel(loop->numel, loop->numel * loop->operands[0].item_size, copy_runs, loop);
  return true;
}

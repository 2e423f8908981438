// Copies between tensors of one dtype.
#include "kernels.h"

static void copy_range(const void *context, int64_t begin, int64_t end) {
  const TmrLoop *loop = context;
  const TmrOperand *to = &loop->operands[0], *from = &loop->operands[1];
  int size = to->item_size;
  TmrCursor at;
  for (tmr_cursor_start(&at, loop, 2, begin, end); at.length; tmr_cursor_next(&at, 2))
    for (int64_t i = 0; i < at.length; i++)
      memmove(at.data[0] + i * to->strides[0] * size, at.data[1] + i * from->strides[0] * size,
              (size_t)size);
}

bool tmr_cpu_copy(int gpu, const TmrLoop *loop, TmrError *err) {
  (void)gpu, (void)err;
  if (loop->operands[0].dtype != loop->operands[1].dtype)
    tmr_cpu_convert(loop);
  else
    tmr_parallel(loop->numel, loop->numel * loop->operands[0].item_size, copy_range, loop);
  return true;
}

// Kernels whose results' positions depend on the values: sort, gather and nonzero.
#include "element.h"
#include "error.h"
#include "kernels.h"

#include <stdlib.h>

static int compare_items(const void *a, const void *b) {
  return tmr_compare_items(*(const TmrSortItem *)a, *(const TmrSortItem *)b);
}

bool tmr_cpu_sort(int gpu, const TmrLines *lines, bool descending, TmrError *err) {
  (void)gpu;
  const TmrOperand *x = &lines->loop.operands[1];
  int64_t length = lines->length, *order = (int64_t *)lines->loop.operands[0].data, starts[2];
  TmrSortItem *items = tmr_malloc((size_t)length * sizeof *items, err);
  if (!items) return false;
  for (int64_t line = 0; line < lines->loop.numel; line++) {
    tmr_loop_offsets(&lines->loop, line, 2, starts);
    for (int64_t i = 0; i < length; i++)
      items[i] = (TmrSortItem){
          tmr_sort_key(x->data, starts[1] + i * lines->in_step, x->dtype, descending), i};
    qsort(items, (size_t)length, sizeof *items, compare_items);
    for (int64_t i = 0; i < length; i++) order[starts[0] + i * lines->out_step] = items[i].index;
  }
  free(items);
  return true;
}

bool tmr_cpu_gather(int gpu, const TmrLines *lines, int64_t *stray, TmrError *err) {
  (void)gpu, (void)err;
  const TmrOperand *operands = lines->loop.operands;
  int64_t size = operands[0].item_size, length = lines->length, along = lines->in_step * size;
  int64_t step = operands[1].strides[0] * size, index_step = operands[2].strides[0];
  TmrCursor at;
  for (tmr_cursor_start(&at, &lines->loop, 3, 0, lines->loop.numel); at.length;
       tmr_cursor_next(&at, 3))
    for (int64_t i = 0; i < at.length; i++) {
      int64_t index = ((const int64_t *)at.data[2])[i * index_step];
      if (index < 0 || index >= length) {
        *stray = index;
        return true;
      }
      tmr_copy_element(at.data[0] + i * size, at.data[1] + i * step + index * along, size);
    }
  *stray = 0;
  return true;
}

bool tmr_cpu_nonzero(int gpu, const TmrLoop *loop, int64_t *coordinates, int64_t *count,
                     TmrError *err) {
  (void)gpu, (void)err;
  const TmrOperand *x = &loop->operands[0];
  int64_t found = 0;
  TmrCursor at;
  for (tmr_cursor_start(&at, loop, 1, 0, loop->numel); at.length; tmr_cursor_next(&at, 1))
    for (int64_t i = 0; i < at.length; i++) {
      if (tmr_load_f64(at.data[0], i * x->strides[0], x->dtype) == 0) continue;
      for (int d = 0; coordinates && d < loop->rank; d++)
        coordinates[(loop->rank - 1 - d) * *count + found] = d ? at.index[d] : i;
      found++;
    }
  *count = found;
  return true;
}

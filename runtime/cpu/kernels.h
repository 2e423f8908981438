// The CPU's entries in the back end table, and what they share.
#ifndef TMR_CPU_KERNELS_H
#define TMR_CPU_KERNELS_H

#include "backend.h"

bool tmr_cpu_copy(int gpu, const TmrLoop *loop, TmrError *err);
bool tmr_cpu_map(int gpu, const TmrLoop *loop, const TmrMapJob *job, TmrError *err);
bool tmr_cpu_reduce(int gpu, TmrReduceOp op, const TmrRows *rows, TmrError *err);
bool tmr_cpu_scan(int gpu, TmrScanOp op, const TmrRows *rows, TmrError *err);
bool tmr_cpu_matmul(int gpu, const TmrProduct *product, TmrError *err);
bool tmr_cpu_sort(int gpu, const TmrLines *lines, bool descending, TmrError *err);
bool tmr_cpu_gather(int gpu, const TmrLines *lines, int64_t *stray, TmrError *err);
bool tmr_cpu_nonzero(int gpu, const TmrLoop *loop, int64_t *coordinates, int64_t *count,
                     TmrError *err);
// A copy between different dtypes.
void tmr_cpu_convert(const TmrLoop *loop);

// Widens halves to floats, or narrows them back. Returns false, having done nothing, unless the
// CPU has instructions for it and the elements fill a vector.
bool tmr_convert_halves(void *to, const void *from, int count, bool widen);

typedef void TmrRangeWork(const void *context, int64_t begin, int64_t end);

// Covers [0, count) with calls to `work`, on several threads if the `bytes` that it moves in all
// are worth waking them for.
void tmr_parallel(int64_t count, int64_t bytes, TmrRangeWork *work, const void *context);

// Walks a range of a loop's elements in runs along the innermost dimension.
typedef struct {
  const TmrLoop *loop;
  int64_t left;   // Elements from the start of this run to the end of the range.
  int64_t length; // Of this run; 0 at the end.
  char *data[TMR_MAX_OPERANDS];
  int64_t index[TMR_MAX_RANK];
} TmrCursor;

static inline void tmr_cursor_start(TmrCursor *at, const TmrLoop *loop, int count, int64_t begin,
                                    int64_t end) {
  at->loop = loop;
  at->left = end - begin;
  for (int i = 0; i < count; i++) at->data[i] = loop->operands[i].data;
  at->index[0] = 0;
  for (int d = 0; d < loop->rank; d++) {
    at->index[d] = begin ? begin % loop->sizes[d] : 0;
    if (!begin) continue;
    begin /= loop->sizes[d];
    for (int i = 0; i < count; i++)
      at->data[i] += at->index[d] * loop->operands[i].strides[d] * loop->operands[i].item_size;
  }
  int64_t in_row = loop->sizes[0] - at->index[0];
  at->length = in_row < at->left ? in_row : at->left;
}

static inline void tmr_cursor_move(TmrCursor *at, int count, int dim, int64_t steps) {
  at->index[dim] += steps;
  for (int i = 0; i < count; i++)
    at->data[i] += steps * at->loop->operands[i].strides[dim] * at->loop->operands[i].item_size;
}

static inline void tmr_cursor_next(TmrCursor *at, int count) {
  const TmrLoop *loop = at->loop;
  at->left -= at->length;
  at->length = loop->sizes[0] < at->left ? loop->sizes[0] : at->left;
  if (!at->length) return;
  if (at->index[0]) tmr_cursor_move(at, count, 0, -at->index[0]);
  int d = 1;
  for (; at->index[d] + 1 == loop->sizes[d]; d++) tmr_cursor_move(at, count, d, -at->index[d]);
  tmr_cursor_move(at, count, d, 1);
}

#endif

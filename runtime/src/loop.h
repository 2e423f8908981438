// The one description of a strided loop, which both back ends run.
#ifndef TMR_SRC_LOOP_H
#define TMR_SRC_LOOP_H

#include <tmr/half.h>
#include <tmr/tmr.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { TMR_MAX_OPERANDS = 4 };

typedef struct {
  char *data;
  TmrDtype dtype;
  int item_size;
  int64_t strides[TMR_MAX_RANK]; // In elements; 0 where the operand is broadcast.
} TmrOperand;

// Dimensions are listed innermost first, in the memory order of the first operand, and
// neighbours that every operand steps through evenly are merged. There is at least one.
typedef struct {
  int rank, count;
  int64_t numel;
  int64_t sizes[TMR_MAX_RANK];
  TmrOperand operands[TMR_MAX_OPERANDS];
} TmrLoop;

// The loop over tensors[0], with the others broadcast to it. It must have elements.
void tmr_loop_build(TmrLoop *loop, const TmrTensor *const tensors[], int count);

// PyTorch's order of dimensions, innermost first, for these tensors broadcast to `sizes`.
void tmr_order_dims(TmrInts sizes, const TmrTensor *const tensors[], int count, int order[]);

// A copy seen as transposed matrices. An element of a matrix is a run that is contiguous on both
// sides: one tensor element, or a whole innermost dimension.
typedef struct {
  int64_t rows, columns;        // Of the source.
  int64_t to_pitch, from_pitch; // Bytes from one row to the next.
  int64_t run_bytes;
} TmrCrossing;

// Whether a copy's two sides are contiguous along different dimensions, with runs of at most
// `longest_run` bytes. If so, describes the matrices, and `batch` gives tmr_loop_offsets
// the place of each.
bool tmr_loop_crossing(const TmrLoop *loop, int64_t longest_run, TmrCrossing *crossing,
                       TmrLoop *batch);

// Where each of the first `count` operands has the loop's element number `index`.
TMR_INLINE void tmr_loop_offsets(const TmrLoop *loop, int64_t index, int count, int64_t offsets[]) {
  for (int i = 0; i < count; i++) offsets[i] = 0;
  for (int d = 0; d < loop->rank; d++) {
    int64_t size = loop->sizes[d], rest = 0;
    // 32-bit division is several times quicker, above all on a GPU.
    if (index >= size) rest = index >> 32 ? index / size : (uint32_t)index / (uint32_t)size;
    for (int i = 0; i < count; i++)
      offsets[i] += (index - rest * size) * loop->operands[i].strides[d];
    index = rest;
  }
}

#ifdef __cplusplus
}
#endif
#endif

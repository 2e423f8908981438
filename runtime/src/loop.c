#include "loop.h"

#include "tensor.h"

static int64_t broadcast_stride(const TmrTensor *x, TmrInts sizes, int dim) {
  int own = dim - ((int)sizes.count - x->rank);
  return own < 0 || x->sizes[own] != sizes.data[dim] ? 0 : x->strides[own];
}

// Positive if `inner` belongs outside `outer`, negative if it does not, 0 if no tensor says.
static int compare_dims(TmrInts sizes, const TmrTensor *const tensors[], int count, int inner,
                        int outer) {
  for (int i = 0; i < count; i++) {
    int64_t a = broadcast_stride(tensors[i], sizes, inner);
    int64_t b = broadcast_stride(tensors[i], sizes, outer);
    if (a == 0 || b == 0) continue;
    if (a != b) return a < b ? -1 : 1;
    if (sizes.data[inner] > sizes.data[outer]) return 1;
  }
  return 0;
}

// The comparison is not a consistent ordering, so only this very insertion sort matches PyTorch.
void tmr_order_dims(TmrInts sizes, const TmrTensor *const tensors[], int count, int order[]) {
  int rank = (int)sizes.count;
  for (int i = 0; i < rank; i++) order[i] = rank - 1 - i;
  for (int i = 1; i < rank; i++) {
    int mover = i;
    for (int earlier = i - 1; earlier >= 0; earlier--) {
      int comparison = compare_dims(sizes, tensors, count, order[earlier], order[mover]);
      if (comparison < 0) break;
      if (comparison == 0) continue;
      int displaced = order[earlier];
      order[earlier] = order[mover];
      order[mover] = displaced;
      mover = earlier;
    }
  }
}

void tmr_loop_build(TmrLoop *loop, const TmrTensor *const tensors[], int count) {
  TmrInts sizes = tmr_sizes(tensors[0]);
  int order[TMR_MAX_RANK];
  tmr_order_dims(sizes, tensors, count, order);
  loop->count = count;
  loop->numel = tensors[0]->numel;
  loop->sizes[0] = 1;
  for (int i = 0; i < count; i++) {
    TmrOperand *operand = &loop->operands[i];
    operand->data = tmr_first_element(tensors[i]);
    operand->dtype = tensors[i]->dtype;
    operand->item_size = (int)tmr_dtype_size(operand->dtype);
    operand->strides[0] = 1;
  }
  int rank = 0;
  for (size_t k = 0; k < sizes.count; k++) {
    int64_t size = sizes.data[order[k]];
    if (size == 1) continue;
    bool merges = rank > 0;
    for (int i = 0; i < count; i++) {
      int64_t *strides = loop->operands[i].strides;
      strides[rank] = broadcast_stride(tensors[i], sizes, order[k]);
      merges = merges && strides[rank] == strides[rank - 1] * loop->sizes[rank - 1];
    }
    if (merges)
      loop->sizes[rank - 1] *= size;
    else
      loop->sizes[rank++] = size;
  }
  loop->rank = rank ? rank : 1;
}

bool tmr_loop_crossing(const TmrLoop *loop, int64_t longest_run, TmrCrossing *crossing,
                       TmrLoop *batch) {
  const int64_t *to = loop->operands[0].strides, *from = loop->operands[1].strides;
  int64_t size = loop->operands[0].item_size, run = from[0] == 1 ? loop->sizes[0] : 1;
  int down = from[0] == 1, across = down + 1;
  while (across < loop->rank && from[across] != run) across++;
  if (across >= loop->rank || to[0] != 1 || to[down] != run || from[down] == 0 ||
      run * size > longest_run)
    return false;
  *crossing = (TmrCrossing){loop->sizes[down], loop->sizes[across], to[across] * size,
                            from[down] * size, run * size};
  batch->count = loop->count;
  batch->rank = 0;
  batch->numel = 1;
  for (int d = down + 1; d < loop->rank; d++) {
    if (d == across) continue;
    batch->numel *= batch->sizes[batch->rank] = loop->sizes[d];
    batch->operands[0].strides[batch->rank] = to[d];
    batch->operands[1].strides[batch->rank++] = from[d];
  }
  batch->operands[0].item_size = batch->operands[1].item_size = (int)size;
  return true;
}

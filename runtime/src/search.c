// Operations whose results' positions depend on the values.
#include "backend.h"
#include "factory.h"
#include "tensor.h"

// The first element of each of x's lines along `dim`. It borrows x's storage.
static TmrTensor line_starts(const TmrTensor *x, int dim) {
  TmrTensor starts = *x;
  starts.numel /= x->sizes[dim];
  starts.sizes[dim] = 1;
  return starts;
}

TmrTensor *tmr_argsort(const TmrTensor *x, int64_t dim, bool descending, TmrError *err) {
  int d;
  if (!tmr_check_elements(x, err) || !tmr_wrap_dim(dim, x->rank, &d, err)) return NULL;
  TmrTensor *out = tmr_empty_as(x, (TmrOptions){.dtype = TMR_INT64}, TMR_PRESERVE, err);
  if (!out || x->numel == 0) return out;
  if (x->rank == 0) return tmr_keep_if(out, tmr_fill(out, (TmrFill){.kind = TMR_FILL_ZEROS}, err));
  TmrLines lines = {.length = x->sizes[d], .in_step = x->strides[d], .out_step = out->strides[d]};
  TmrTensor to = line_starts(out, d), from = line_starts(x, d);
  tmr_loop_build(&lines.loop, (const TmrTensor *[]){&to, &from}, 2);
  return tmr_keep_if(out, tmr_backend(x->device)->sort(x->device.index, &lines, descending, err));
}

static bool gather_into(TmrTensor *out, const TmrTensor *x, int dim, const TmrTensor *index,
                        TmrError *err) {
  if (x->numel == 0) return TMR_INVALID(err, "gather: any index is out of bounds for size 0");
  TmrLines lines = {.length = x->rank ? x->sizes[dim] : 1,
                    .in_step = x->rank ? x->strides[dim] : 0};
  TmrTensor starts = *x;
  for (int d = 0; d < x->rank; d++) starts.sizes[d] = d == dim ? 1 : index->sizes[d];
  tmr_loop_build(&lines.loop, (const TmrTensor *[]){out, &starts, index}, 3);
  int64_t stray;
  return tmr_backend(x->device)->gather(x->device.index, &lines, &stray, err) &&
         (!stray || TMR_INVALID(err, "gather: index %" PRId64 " is out of bounds", stray));
}

TmrTensor *tmr_gather(const TmrTensor *x, int64_t dim, const TmrTensor *index, TmrError *err) {
  int d;
  if (!tmr_check_elements(x, err) || !tmr_check_elements(index, err) ||
      !tmr_check_same_device(x, index, err) || !tmr_wrap_dim(dim, x->rank, &d, err))
    return NULL;
  bool fits = index->dtype == TMR_INT64 && index->rank == x->rank;
  for (int i = 0; fits && i < x->rank; i++) fits = i == d || index->sizes[i] <= x->sizes[i];
  if (!fits)
    return TMR_INVALID_NULL(err,
                            "gather expects int64 indices of the tensor's rank that fit in it");
  TmrTensor *out = tmr_empty(tmr_sizes(index), tmr_options_on(x->device, x->dtype), err);
  out = tmr_keep_if(out, out && (out->numel == 0 || gather_into(out, x, d, index, err)));
  return tmr_inherit_grad(out, x);
}

// x in row-major order, with every dimension kept.
static void build_unmerged_loop(TmrLoop *loop, const TmrTensor *x) {
  tmr_loop_build(loop, &x, 1);
  for (int d = 0; d < x->rank; d++) {
    loop->sizes[d] = x->sizes[x->rank - 1 - d];
    loop->operands[0].strides[d] = x->strides[x->rank - 1 - d];
  }
  if (x->rank) loop->rank = x->rank;
}

TmrTensor *tmr_nonzero(const TmrTensor *x, TmrError *err) {
  if (!tmr_check_elements(x, err)) return NULL;
  const TmrBackend *backend = tmr_backend(x->device);
  TmrLoop loop;
  int64_t count = 0;
  if (x->numel) {
    build_unmerged_loop(&loop, x);
    if (!backend->nonzero(x->device.index, &loop, NULL, &count, err)) return NULL;
  }
  // PyTorch returns the coordinates column by column.
  TmrTensor *out = tmr_empty_strided(TMR_INTS(count, x->rank), TMR_INTS(1, count),
                                     tmr_options_on(x->device, TMR_INT64), err);
  if (!out || out->numel == 0) return out;
  return tmr_keep_if(
      out, backend->nonzero(x->device.index, &loop, tmr_storage_data(out->storage), &count, err));
}

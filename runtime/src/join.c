// Tensors that are assembled from copies of others.
#include "tensor.h"

#include <stdlib.h>
#include <string.h>

// A tensor sized {0} joins anything, from the days when it was the only empty tensor.
static bool is_skipped(const TmrTensor *part) { return part->rank == 1 && part->numel == 0; }

static bool add_part_size(int64_t sizes[], int rank, int dim, const TmrTensor *part,
                          TmrError *err) {
  bool fits = part->rank == rank;
  for (int d = 0; fits && d < rank; d++) fits = d == dim || part->sizes[d] == sizes[d];
  if (!fits || __builtin_add_overflow(sizes[dim], part->sizes[dim], &sizes[dim]))
    return TMR_INVALID(err, "cat: sizes %s must match the others' except in dimension %d",
                       tmr_ints_text(tmr_sizes(part)).text, dim);
  return true;
}

TmrTensor *tmr_cat(TmrTensor *const parts[], size_t count, int64_t dim, TmrError *err) {
  if (count == 0) return TMR_INVALID_NULL(err, "cat expects a non-empty list of tensors");
  const TmrTensor *model = parts[0];
  TmrOptions options = {.device = model->device, .format = tmr_suggest_format(model)};
  for (size_t i = 0; i < count; i++) {
    if (parts[i]->rank == 0) return TMR_INVALID_NULL(err, "cat: a 0-dim tensor cannot be joined");
    if (!tmr_check_same_device(model, parts[i], err)) return NULL;
    if (is_skipped(model)) model = parts[i];
    if (tmr_suggest_format(parts[i]) != options.format) options.format = TMR_CONTIGUOUS;
    options.dtype = tmr_promote_types(options.dtype, parts[i]->dtype);
  }
  int d = 0;
  if (!is_skipped(model) && !tmr_wrap_dim(dim, model->rank, &d, err)) return NULL;
  int64_t sizes[TMR_MAX_RANK];
  memcpy(sizes, model->sizes, (size_t)model->rank * sizeof *sizes);
  sizes[d] = 0;
  for (size_t i = 0; i < count; i++)
    if (!is_skipped(parts[i]) && !add_part_size(sizes, model->rank, d, parts[i], err)) return NULL;
  TmrTensor *out = tmr_empty((TmrInts){sizes, (size_t)model->rank}, options, err);
  int64_t start = 0;
  for (size_t i = 0; out && i < count; i++) {
    tmr_inherit_grad(out, parts[i]);
    if (is_skipped(parts[i])) continue;
    TMR_LOCAL place = tmr_narrow(out, d, start, parts[i]->sizes[d], err);
    out = tmr_keep_if(out, place && tmr_copy(place, parts[i], err));
    start += parts[i]->sizes[d];
  }
  return out;
}

TmrTensor *tmr_stack(TmrTensor *const parts[], size_t count, int64_t dim, TmrError *err) {
  if (count == 0) return TMR_INVALID_NULL(err, "stack expects a non-empty list of tensors");
  for (size_t i = 1; i < count; i++)
    if (!tmr_ints_equal(tmr_sizes(parts[i]), tmr_sizes(parts[0])))
      return TMR_INVALID_NULL(err, "stack expects each tensor to be of equal size");
  int d;
  if (!tmr_wrap_dim(dim, parts[0]->rank + 1, &d, err)) return NULL;
  if (d < parts[0]->rank) {
    TMR_LOCAL joined = tmr_cat(parts, count, d, err);
    TMR_LOCAL model = joined ? tmr_unsqueeze(parts[0], d, err) : NULL;
    if (!model) return NULL;
    model->sizes[d] = (int64_t)count;
    return tmr_view(joined, tmr_sizes(model), err);
  }
  TmrTensor **raised = tmr_malloc(count * sizeof *raised, err);
  size_t made = 0;
  for (; raised && made < count; made++) {
    raised[made] = tmr_unsqueeze(parts[made], d, err);
    if (!raised[made]) break;
  }
  TmrTensor *out = made == count ? tmr_cat(raised, count, d, err) : NULL;
  while (made) tmr_release(raised[--made]);
  free(raised);
  return out;
}

TmrTensor *tmr_repeat(const TmrTensor *x, TmrInts repeats, TmrError *err) {
  if (repeats.count < (size_t)x->rank)
    return TMR_INVALID_NULL(err, "repeat needs a count for each of the tensor's dimensions");
  if (!tmr_check_rank(repeats.count, err) || !tmr_check_elements(x, err)) return NULL;
  // Each dimension becomes two, the repeats (with a stride of 0) and the original.
  int64_t sizes[TMR_MAX_RANK], split_sizes[2 * TMR_MAX_RANK], split_strides[2 * TMR_MAX_RANK];
  size_t split = 0;
  for (size_t d = 0; d < repeats.count; d++) {
    int own = (int)d - ((int)repeats.count - x->rank);
    int64_t size = own < 0 ? 1 : x->sizes[own];
    if (repeats.data[d] < 0 || __builtin_mul_overflow(size, repeats.data[d], &sizes[d]))
      return TMR_INVALID_NULL(err, "invalid repeats %s", tmr_ints_text(repeats).text);
    split_sizes[split] = repeats.data[d];
    split_strides[split] = 0;
    split += repeats.data[d] != 1;
    split_sizes[split] = size;
    split_strides[split] = own < 0 ? 0 : x->strides[own];
    split += size != 1;
  }
  TmrInts shape = {split_sizes, split};
  TMR_LOCAL from = tmr_as_strided(x, shape, (TmrInts){split_strides, split}, x->offset, err);
  if (!from) return NULL;
  TmrTensor *out =
      tmr_empty((TmrInts){sizes, repeats.count}, tmr_options_on(x->device, x->dtype), err);
  TMR_LOCAL to = out ? tmr_view(out, shape, err) : NULL;
  return tmr_keep_if(out, to && tmr_copy(to, from, err));
}

static bool copy_selected(TmrTensor *out, int64_t place, const TmrTensor *x, int dim, int64_t index,
                          TmrError *err) {
  if (index < 0) return TMR_INVALID(err, "index %" PRId64 " is out of range", index);
  TMR_LOCAL from = tmr_select(x, dim, index, err);
  TMR_LOCAL to = from ? tmr_select(out, dim, place, err) : NULL;
  return to && tmr_copy(to, from, err);
}

TmrTensor *tmr_index_select(const TmrTensor *x, int64_t dim, TmrTensor *index, TmrError *err) {
  int d;
  if (!tmr_wrap_dim(dim, x->rank, &d, err) || !tmr_check_same_device(x, index, err)) return NULL;
  if (index->rank > 1 || (index->dtype != TMR_INT64 && index->dtype != TMR_INT32))
    return TMR_INVALID_NULL(err, "index_select expects a vector of int32 or int64 indices");
  if (x->rank == 0) {
    tmr_set_error(err, TMR_ERROR_UNSUPPORTED, "index_select is not modelled for a 0-dim tensor");
    return NULL;
  }
  TMR_LOCAL indices = tmr_to(index, tmr_options_on(TMR_HOST, TMR_INT64), true, TMR_CONTIGUOUS, err);
  if (!indices) return NULL;
  int64_t sizes[TMR_MAX_RANK];
  for (int i = 0; i < x->rank; i++) sizes[i] = i == d ? index->numel : x->sizes[i];
  TmrTensor *out =
      tmr_empty((TmrInts){sizes, (size_t)x->rank}, tmr_options_on(x->device, x->dtype), err);
  const int64_t *chosen = tmr_storage_data(indices->storage);
  for (int64_t i = 0; out && i < index->numel; i++)
    out = tmr_keep_if(out, copy_selected(out, i, x, d, chosen[i], err));
  return tmr_inherit_grad(out, x);
}

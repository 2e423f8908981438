#include "layout.h"

#include "loop.h"
#include "settings.h"
#include "tensor.h"

const char *tmr_format_name(TmrFormat format) {
  switch (format) {
  case TMR_CONTIGUOUS: return "Contiguous";
  case TMR_PRESERVE: return "Preserve";
  case TMR_CHANNELS_LAST: return "ChannelsLast";
  case TMR_CHANNELS_LAST_3D: return "ChannelsLast3d";
  default: return "None";
  }
}

// The rank that a format needs, or 0 if it takes any.
static int format_rank(TmrFormat format) {
  return format == TMR_CHANNELS_LAST ? 4 : format == TMR_CHANNELS_LAST_3D ? 5 : 0;
}

// The dimension that is `step` places from the innermost.
static int dim_at(int step, int rank, bool channels_last) {
  if (!channels_last) return rank - 1 - step;
  return step == 0 ? 1 : step == rank - 1 ? 0 : rank - step;
}

bool tmr_restride(TmrTensor *x, TmrFormat format, TmrError *err) {
  int rank = format_rank(format);
  if (!rank && format != TMR_CONTIGUOUS)
    return TMR_INVALID(err, "unsupported memory format %s", tmr_format_name(format));
  if (rank && rank != x->rank)
    return TMR_INVALID(err, "required rank %d tensor to use %s format", rank,
                       tmr_format_name(format));
  int64_t product = 1;
  for (int step = 0; step < x->rank; step++) {
    int d = dim_at(step, x->rank, rank);
    x->strides[d] = product;
    if (rank || x->sizes[d]) product *= x->sizes[d];
  }
  return true;
}

bool tmr_is_contiguous(const TmrTensor *x, TmrFormat format) {
  int rank = format_rank(format);
  if (x->layout == TMR_SPARSE_COO || x->layout == TMR_SPARSE_CSR) return false;
  if (rank && rank != x->rank) return false;
  if (!rank && x->numel == 0) return true;
  int64_t product = 1;
  for (int step = 0; step < x->rank; step++) {
    int d = dim_at(step, x->rank, rank);
    if (x->sizes[d] != 1 && x->strides[d] != product) return false;
    product *= x->sizes[d];
  }
  return true;
}

bool tmr_is_dense(const TmrTensor *x) {
  // Each step must find the dimension whose stride is the product of those found so far.
  for (int64_t product = 1; product < x->numel;) {
    int d = x->rank - 1;
    while (d >= 0 && (x->sizes[d] == 1 || x->strides[d] != product)) d--;
    if (d < 0) return false;
    product *= x->sizes[d];
  }
  return true;
}

TmrFormat tmr_suggest_format(const TmrTensor *x) {
  if ((x->rank != 4 && x->rank != 5) || x->layout != TMR_STRIDED || x->numel == 0 ||
      x->strides[1] == 0)
    return TMR_CONTIGUOUS;
  int64_t least = 0;
  for (int step = 0; step < x->rank; step++) {
    int d = dim_at(step, x->rank, true);
    if (x->strides[d] < least || (d == 0 && least == x->strides[1])) return TMR_CONTIGUOUS;
    least = x->strides[d] * x->sizes[d];
  }
  return x->rank == 4 ? TMR_CHANNELS_LAST : TMR_CHANNELS_LAST_3D;
}

TmrFormat tmr_format_or_default(TmrFormat format) {
  if (format) return format;
  return tmr_settings.release == TMR_TORCH_BEFORE_1_5 ? TMR_CONTIGUOUS : TMR_PRESERVE;
}

bool tmr_merge_formats(TmrOptions options, TmrFormat *format, TmrError *err) {
  if (options.format && *format)
    return TMR_INVALID(err, "cannot set memory_format both in TensorOptions and as an argument");
  if (!*format) *format = options.format;
  return true;
}

static void restride_in_order(TmrTensor *out, const int order[]) {
  int64_t product = 1;
  for (int step = 0; step < out->rank; step++) {
    out->strides[order[step]] = product;
    product *= out->sizes[order[step]];
  }
}

bool tmr_restride_like(TmrTensor *out, const TmrTensor *model, TmrFormat format, TmrError *err) {
  if (format != TMR_PRESERVE) return tmr_restride(out, format, err);
  if (tmr_is_dense(model)) return tmr_set_strides(out, tmr_strides(model), err);
  if (tmr_settings.release != TMR_TORCH_CURRENT)
    return tmr_restride(out, tmr_suggest_format(model), err);
  int order[TMR_MAX_RANK];
  tmr_order_dims(tmr_sizes(model), &model, 1, order);
  restride_in_order(out, order);
  return true;
}

// TensorIterator's short cuts, which differ from the general rule in dimensions of size 0 and 1.
static bool restride_as_inputs_agree(TmrTensor *out, const TmrTensor *const inputs[], int count) {
  bool contiguous = true, channels_last = true, same_dense = true;
  for (int i = 0; i < count; i++) {
    if (!tmr_ints_equal(tmr_sizes(inputs[i]), tmr_sizes(out))) return false;
    contiguous = contiguous && tmr_is_contiguous(inputs[i], TMR_CONTIGUOUS);
    channels_last = channels_last && tmr_is_contiguous(inputs[i], TMR_CHANNELS_LAST);
    same_dense = same_dense && tmr_is_dense(inputs[i]) &&
                 tmr_ints_equal(tmr_strides(inputs[i]), tmr_strides(inputs[0]));
  }
  TmrError impossible;
  if (contiguous) return true;
  if (channels_last) return tmr_restride(out, TMR_CHANNELS_LAST, &impossible);
  return same_dense && tmr_set_strides(out, tmr_strides(inputs[0]), &impossible);
}

void tmr_restride_elementwise(TmrTensor *out, const TmrTensor *const inputs[], int count) {
  if (restride_as_inputs_agree(out, inputs, count)) return;
  int order[TMR_MAX_RANK];
  tmr_order_dims(tmr_sizes(out), inputs, count, order);
  bool row_major = true;
  for (int step = 0; step < out->rank; step++) row_major &= order[step] == out->rank - 1 - step;
  if (!row_major) restride_in_order(out, order);
}

bool tmr_check_no_self_overlap(const TmrTensor *out, TmrError *err) {
  for (int d = 0; d < out->rank; d++)
    if (out->strides[d] == 0 && out->sizes[d] > 1 && out->numel > 0)
      return TMR_INVALID(err, "more than one element of the written-to tensor refers to a single "
                              "memory location; clone() it first");
  return true;
}

bool tmr_check_no_partial_overlap(const TmrTensor *out, const TmrTensor *in, TmrError *err) {
  if (out == in || out->storage != in->storage || out->numel == 0 || in->numel == 0 ||
      !tmr_is_dense(out) || !tmr_is_dense(in))
    return true;
  int64_t out_size = (int64_t)tmr_dtype_size(out->dtype);
  int64_t in_size = (int64_t)tmr_dtype_size(in->dtype);
  int64_t out_begin = out->offset * out_size, out_end = out_begin + out->numel * out_size;
  int64_t in_begin = in->offset * in_size, in_end = in_begin + in->numel * in_size;
  bool identical = out_begin == in_begin && out_end == in_end &&
                   tmr_ints_equal(tmr_strides(out), tmr_strides(in));
  return identical || out_end <= in_begin || in_end <= out_begin ||
         TMR_INVALID(err, "some elements of the input tensor and the written-to tensor refer to a "
                          "single memory location; clone() the input first");
}

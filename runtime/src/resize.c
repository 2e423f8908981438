// Changing a tensor's geometry in place.
#include "tensor.h"

static bool resize_plainly(TmrTensor *x, TmrInts sizes, TmrError *err) {
  if (x->requires_grad) return TMR_INVALID(err, "cannot resize variables that require grad");
  if (tmr_ints_equal(tmr_sizes(x), sizes)) return true;
  if (x->named) return TMR_INVALID(err, "cannot resize a named tensor");
  TmrTensor resized = *x;
  size_t bytes;
  if (!tmr_check_strided(x, err) || !tmr_set_sizes(&resized, sizes, err) ||
      !tmr_bytes_needed(&resized, &bytes, err) || !tmr_storage_reserve(x->storage, bytes, err))
    return false;
  tmr_take_geometry(x, &resized);
  return true;
}

// As in PyTorch, a format that cannot be applied is an error only after the resize has happened.
bool tmr_resize(TmrTensor *x, TmrInts sizes, TmrFormat format, TmrError *err) {
  if (x->layout == TMR_SPARSE_COO || x->layout == TMR_MKLDNN)
    return TMR_INVALID(err, "resize_ is not implemented for sparse COO or mkldnn tensors");
  if (format && (x->named || x->quantized))
    return TMR_INVALID(err, "unsupported memory format for the resize of a %s tensor",
                       x->named ? "named" : "quantized");
  return resize_plainly(x, sizes, err) &&
         (!format || x->layout != TMR_STRIDED || tmr_restride(x, format, err));
}

bool tmr_resize_as(TmrTensor *x, const TmrTensor *model, TmrFormat format, TmrError *err) {
  if (x->layout == TMR_SPARSE_COO && model->layout == TMR_SPARSE_COO)
    return format ? TMR_INVALID(err, "unsupported memory format for a sparse tensor's resize_as_")
                  : resize_plainly(x, tmr_sizes(model), err);
  if (!tmr_resize(x, tmr_sizes(model), TMR_NO_FORMAT, err)) return false;
  if (format == TMR_PRESERVE) format = tmr_suggest_format(model);
  if (format && x->layout == TMR_STRIDED && !tmr_restride(x, format, err)) return false;
  x->named |= model->named;
  return true;
}

bool tmr_set(TmrTensor *x, const TmrTensor *source, TmrError *err) {
  if (!tmr_check_strided(x, err) || !tmr_check_strided(source, err) ||
      !tmr_check_same_device(x, source, err))
    return false;
  if (x->dtype != source->dtype)
    return TMR_INVALID(err, "cannot set a tensor of type %s to one of type %s",
                       tmr_dtype_name(x->dtype), tmr_dtype_name(source->dtype));
  tmr_take_geometry(x, source);
  return true;
}

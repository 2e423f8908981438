// New tensors.
#include "factory.h"

#include "element.h"
#include "fill.h"
#include "layout.h"
#include "tensor.h"

// A tensor with its geometry but no storage.
static TmrTensor *shaped(TmrInts sizes, TmrOptions options, TmrError *err) {
  TmrTensor *x = tmr_tensor_new(options, err);
  return tmr_keep_if(x, x && tmr_set_sizes(x, sizes, err) &&
                            (!options.format || tmr_restride(x, options.format, err)));
}

TmrTensor *tmr_empty(TmrInts sizes, TmrOptions options, TmrError *err) {
  TmrTensor *x = shaped(sizes, options, err);
  return tmr_keep_if(x, x && tmr_allocate(x, err));
}

TmrTensor *tmr_empty_strided(TmrInts sizes, TmrInts strides, TmrOptions options, TmrError *err) {
  options.format = TMR_NO_FORMAT;
  TmrTensor *x = shaped(sizes, options, err);
  return tmr_keep_if(x, x && tmr_set_strides(x, strides, err) && tmr_allocate(x, err));
}

TmrTensor *tmr_from_blob(TmrForeignMemory memory, TmrInts sizes, TmrInts strides,
                         TmrOptions options, TmrError *err) {
  TmrTensor *x = shaped(sizes, options, err);
  size_t bytes;
  if (!x || (strides.count && !tmr_set_strides(x, strides, err)) ||
      !tmr_bytes_needed(x, &bytes, err))
    return tmr_keep_if(x, false);
  if ((uintptr_t)memory.data % tmr_dtype_size(x->dtype) || (bytes && !memory.data))
    return tmr_keep_if(x, TMR_UNSUPPORTED(err, "the data pointer is null or misaligned for %s",
                                          tmr_dtype_name(x->dtype)));
  x->storage = tmr_storage_new(x->device, 0, err);
  if (!x->storage) return tmr_keep_if(x, false);
  x->storage->data = memory.data;
  x->storage->bytes = bytes;
  x->storage->foreign = true;
  x->storage->deleter = memory.deleter;
  x->storage->context = memory.context;
  return x;
}

// Fills a new tensor, which may be of a kind that tmr_fill refuses, or releases it.
static TmrTensor *filled(TmrTensor *x, TmrFill fill, TmrError *err) {
  if (!x || fill.kind == TMR_FILL_NOTHING) return x;
  TmrLayout layout = x->layout;
  x->layout = TMR_STRIDED;
  bool ok = tmr_fill_elements(x, fill, err);
  x->layout = layout;
  return tmr_keep_if(x, ok);
}

TmrTensor *tmr_filled(TmrInts sizes, TmrFill fill, TmrOptions options, TmrError *err) {
  // These factories have no format parameter, so PyTorch drops one that is in the options.
  options.format = TMR_NO_FORMAT;
  return filled(tmr_empty(sizes, options, err), fill, err);
}

TmrTensor *tmr_full(TmrInts sizes, TmrScalar value, TmrOptions options, TmrError *err) {
  if (!options.dtype) options.dtype = value.dtype == TMR_DOUBLE ? TMR_FLOAT : value.dtype;
  return tmr_filled(sizes, (TmrFill){.kind = TMR_FILL_VALUE, .a = value}, options, err);
}

TmrTensor *tmr_wrap_number(TmrScalar value, TmrError *err) {
  TmrTensor *x = tmr_full(TMR_NO_INTS, value, (TmrOptions){.dtype = value.dtype}, err);
  if (x) x->wrapped = true;
  return x;
}

TmrTensor *tmr_empty_as(const TmrTensor *x, TmrOptions options, TmrFormat format, TmrError *err) {
  if (!options.dtype) options.dtype = x->dtype;
  if (!options.device.type) options.device = x->device;
  options.format = TMR_NO_FORMAT;
  TmrTensor *out = shaped(tmr_sizes(x), options, err);
  return tmr_keep_if(out, out && tmr_restride_like(out, x, format, err) && tmr_allocate(out, err));
}

static bool check_like_on_layout(TmrLayout layout, TmrFillKind fill, TmrFormat format,
                                 TmrError *err) {
  if (layout == TMR_STRIDED) return true;
  if (layout == TMR_MKLDNN || (layout == TMR_SPARSE_COO && fill > TMR_FILL_ZEROS) ||
      fill == TMR_FILL_UNIFORM || fill == TMR_FILL_INTEGER)
    return TMR_INVALID(err, "this *_like operator is not implemented for the tensor's layout");
  bool tolerated = layout == TMR_SPARSE_CSR && (format == TMR_CONTIGUOUS || fill == TMR_FILL_ZEROS);
  return !format || tolerated ||
         TMR_INVALID(err, "memory format option is only supported by strided tensors");
}

TmrTensor *tmr_like(const TmrTensor *x, TmrFill fill, TmrOptions options, TmrFormat format,
                    TmrError *err) {
  if (!options.layout) options.layout = x->layout;
  if (!tmr_merge_formats(options, &format, err) ||
      !check_like_on_layout(options.layout, fill.kind, format, err))
    return NULL;
  if (x->quantized && fill.kind != TMR_FILL_NOTHING && fill.kind != TMR_FILL_VALUE)
    return TMR_INVALID_NULL(err, "this *_like operator is not implemented for quantized tensors");
  if (options.layout != TMR_STRIDED && fill.kind == TMR_FILL_NOTHING) fill.kind = TMR_FILL_ZEROS;
  TmrTensor *out = filled(tmr_empty_as(x, options, tmr_format_or_default(format), err), fill, err);
  if (!out) return NULL;
  out->named = x->named;
  out->quantized = x->quantized;
  return out;
}

// Moves values that were worked out on the host to the dtype and device that `options` name.
static TmrTensor *delivered(const TmrTensor *values, TmrOptions options, TmrError *err) {
  options.format = TMR_NO_FORMAT;
  TmrTensor *out = tmr_empty(tmr_sizes(values), options, err);
  return tmr_keep_if(out, out && tmr_copy(out, values, err));
}

TmrTensor *tmr_arange(TmrScalar start, TmrScalar end, TmrScalar step, TmrOptions options,
                      TmrError *err) {
  bool whole = start.dtype != TMR_DOUBLE && end.dtype != TMR_DOUBLE && step.dtype != TMR_DOUBLE;
  if (!options.dtype) options.dtype = whole ? TMR_INT64 : TMR_FLOAT;
  double span = whole && fabs(end.real - start.real) < 0x1p62
                    ? (double)(end.integer - start.integer)
                    : end.real - start.real;
  double steps = span / step.real;
  if (options.dtype == TMR_BOOL || !(steps >= 0 && steps < 0x1p62))
    return TMR_INVALID_NULL(err, "arange cannot go from %g to %g in steps of %g as %s", start.real,
                            end.real, step.real, tmr_dtype_name(options.dtype));
  bool real = tmr_dtype_is_floating(options.dtype);
  TMR_LOCAL values = tmr_empty(TMR_INTS((int64_t)ceil(steps)),
                               (TmrOptions){.dtype = real ? TMR_DOUBLE : TMR_INT64}, err);
  if (!values) return NULL;
  void *data = values->storage->data;
  for (int64_t i = 0; i < values->numel; i++) {
    if (real)
      ((double *)data)[i] = start.real + (double)i * step.real;
    else
      ((int64_t *)data)[i] = start.integer + i * step.integer;
  }
  return delivered(values, options, err);
}

TmrTensor *tmr_linspace(double start, double end, int64_t steps, TmrOptions options,
                        TmrError *err) {
  TMR_LOCAL values = tmr_empty(TMR_INTS(steps), (TmrOptions){.dtype = TMR_DOUBLE}, err);
  if (!values) return NULL;
  double *data = tmr_storage_data(values->storage);
  double step = steps > 1 ? (end - start) / (double)(steps - 1) : 0;
  // Counting the second half back from the end makes both ends exact.
  for (int64_t i = 0; i < steps; i++)
    data[i] = i < steps / 2 || steps == 1 ? start + step * (double)i
                                          : end - step * (double)(steps - 1 - i);
  return delivered(values, options, err);
}

TmrTensor *tmr_eye(int64_t rows, int64_t columns, TmrOptions options, TmrError *err) {
  TmrTensor *x =
      tmr_filled(TMR_INTS(rows, columns), (TmrFill){.kind = TMR_FILL_ZEROS}, options, err);
  if (!x) return NULL;
  TMR_LOCAL diagonal =
      tmr_as_strided(x, TMR_INTS(rows < columns ? rows : columns), TMR_INTS(columns + 1), 0, err);
  TmrFill one = {.kind = TMR_FILL_VALUE, .a = tmr_int(1)};
  return tmr_keep_if(x, diagonal && tmr_fill(diagonal, one, err));
}

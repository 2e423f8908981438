// copy_, and the operations that are an allocation followed by one.
#include "backend.h"
#include "factory.h"
#include "layout.h"
#include "settings.h"
#include "tensor.h"

static bool copy_on_one_device(TmrTensor *to, const TmrTensor *from, TmrError *err) {
  TmrLoop loop;
  tmr_loop_build(&loop, (const TmrTensor *[]){to, from}, 2);
  return tmr_backend(to->device)->copy(to->device.index, &loop, err);
}

// Whether the two are each one block of memory that holds the same elements in the same order.
static bool same_block_layout(const TmrTensor *a, const TmrTensor *b) {
  return a->dtype == b->dtype && tmr_ints_equal(tmr_sizes(a), tmr_sizes(b)) &&
         tmr_ints_equal(tmr_strides(a), tmr_strides(b)) && tmr_is_dense(a);
}

static bool transfer(TmrTensor *to, const TmrTensor *from, TmrError *err) {
  TmrDevice device = to->device.type == TMR_CUDA ? to->device : from->device;
  return tmr_backend(device)->transfer(device.index, tmr_first_element(to), tmr_first_element(from),
                                       (size_t)to->numel * tmr_dtype_size(to->dtype), err);
}

// Only a block crosses between devices: gaps are closed before, and the layout is changed after.
static bool copy_across_devices(TmrTensor *to, const TmrTensor *from, TmrError *err) {
  if (same_block_layout(to, from)) return transfer(to, from, err);
  TMR_LOCAL block = tmr_is_dense(from) ? tmr_alias(from, err) : tmr_clone(from, TMR_PRESERVE, err);
  if (!block) return false;
  TMR_LOCAL arrived = tmr_empty_as(block, (TmrOptions){.device = to->device}, TMR_PRESERVE, err);
  return arrived && transfer(arrived, block, err) && copy_on_one_device(to, arrived, err);
}

static bool copy_elements(TmrTensor *to, const TmrTensor *from, TmrError *err) {
  tmr_inherit_grad(to, from);
  if (to->numel == 0) return true;
  return tmr_same_device(to->device, from->device) ? copy_on_one_device(to, from, err)
                                                   : copy_across_devices(to, from, err);
}

static bool broadcasts_to(const TmrTensor *from, const TmrTensor *to) {
  int added = to->rank - from->rank;
  for (int d = 0; added >= 0 && d < from->rank; d++)
    if (from->sizes[d] != 1 && from->sizes[d] != to->sizes[d + added]) return false;
  return added >= 0;
}

bool tmr_copy(TmrTensor *to, const TmrTensor *from, TmrError *err) {
  if (!tmr_check_elements(to, err) || !tmr_check_elements(from, err)) return false;
  if (to->storage == from->storage && to->offset == from->offset && to->dtype == from->dtype &&
      tmr_ints_equal(tmr_sizes(to), tmr_sizes(from)) &&
      tmr_ints_equal(tmr_strides(to), tmr_strides(from)))
    return true;
  if (!broadcasts_to(from, to))
    return TMR_INVALID(err, "cannot copy a tensor with sizes %s into one with sizes %s",
                       tmr_ints_text(tmr_sizes(from)).text, tmr_ints_text(tmr_sizes(to)).text);
  return tmr_check_no_self_overlap(to, err) && tmr_check_no_partial_overlap(to, from, err) &&
         copy_elements(to, from, err);
}

// Sparse and mkldnn tensors keep their values as a contiguous tensor does, out of the user's sight.
static TmrTensor *converted(const TmrTensor *x, TmrOptions options, TmrFormat format,
                            TmrError *err) {
  if (x->layout == TMR_STRIDED && !tmr_check_elements(x, err)) return NULL;
  if (!options.layout) options.layout = x->layout;
  TmrTensor *out = tmr_empty_as(x, options, format, err);
  if (!out) return NULL;
  out->named = x->named;
  out->quantized = x->quantized;
  return tmr_keep_if(out, copy_elements(out, x, err));
}

TmrTensor *tmr_clone(const TmrTensor *x, TmrFormat format, TmrError *err) {
  if (format && x->layout != TMR_STRIDED)
    return TMR_INVALID_NULL(err,
                            "unsupported memory format option %s for a sparse or mkldnn tensor",
                            tmr_format_name(format));
  if (!format && x->quantized) format = TMR_CONTIGUOUS;
  return converted(x, (TmrOptions){0}, tmr_format_or_default(format), err);
}

TmrTensor *tmr_contiguous(TmrTensor *x, TmrFormat format, TmrError *err) {
  if (tmr_is_contiguous(x, format)) return tmr_retain(x);
  if (format == TMR_PRESERVE)
    return TMR_INVALID_NULL(err, "preserve memory format is unsupported by contiguous");
  return tmr_clone(x, format ? format : TMR_CONTIGUOUS, err);
}

TmrTensor *tmr_to(TmrTensor *x, TmrOptions options, bool copy, TmrFormat format, TmrError *err) {
  if (!tmr_merge_formats(options, &format, err)) return NULL;
  if (options.requires_grad)
    return TMR_INVALID_NULL(err, "to(options) does not accept requires_grad");
  if (options.layout && options.layout != x->layout)
    return TMR_INVALID_NULL(err, "to(options) cannot convert to a different layout");
  if (!options.device.type) options.device = x->device;
  if (!tmr_resolve_device(&options.device, err)) return NULL;
  if (!format) format = x->layout == TMR_STRIDED ? tmr_format_or_default(format) : TMR_PRESERVE;
  bool keeps_layout = format == TMR_PRESERVE;
  if (!copy && (!options.dtype || options.dtype == x->dtype) &&
      tmr_same_device(options.device, x->device) &&
      (keeps_layout || format == tmr_suggest_format(x)))
    return tmr_retain(x);
  if (x->layout == TMR_MKLDNN || (x->layout != TMR_STRIDED && !keeps_layout))
    return TMR_INVALID_NULL(err, "to cannot make this copy of a sparse or mkldnn tensor");
  return converted(x, options, x->quantized ? tmr_suggest_format(x) : format, err);
}

TmrTensor *tmr_to_layout(TmrTensor *x, TmrLayout layout, TmrError *err) {
  if (layout == x->layout) return tmr_retain(x);
  return converted(x, (TmrOptions){.layout = layout}, TMR_CONTIGUOUS, err);
}

TmrTensor *tmr_unwritten(const TmrTensor *x, TmrError *err) {
  TMR_LOCAL values = converted(x, (TmrOptions){.device = TMR_HOST}, TMR_CONTIGUOUS, err);
  TmrTensor *mask = values ? tmr_empty(tmr_sizes(x), (TmrOptions){.dtype = TMR_BOOL}, err) : NULL;
  if (!mask) return NULL;
  size_t size = tmr_dtype_size(x->dtype);
  uint8_t poison[sizeof(double)];
  memset(poison, x->storage->guarded ? x->storage->poison : tmr_settings.poison, sizeof poison);
  for (size_t i = 0; i < (size_t)x->numel; i++)
    mask->storage->data[i] = (char)(memcmp(values->storage->data + i * size, poison, size) == 0);
  return mask;
}

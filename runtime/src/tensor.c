// A tensor's life, its geometry and the checks on both.
#include "tensor.h"

#include "backend.h"
#include "element.h"
#include "layout.h"

#include <stdlib.h>

bool tmr_ints_equal(TmrInts a, TmrInts b) {
  if (a.count != b.count) return false;
  for (size_t i = 0; i < a.count; i++)
    if (a.data[i] != b.data[i]) return false;
  return true;
}

TmrInts tmr_sizes(const TmrTensor *x) { return (TmrInts){x->sizes, (size_t)x->rank}; }

TmrInts tmr_strides(const TmrTensor *x) { return (TmrInts){x->strides, (size_t)x->rank}; }

bool tmr_resolve_device(TmrDevice *device, TmrError *err) {
  if (device->type == TMR_CUDA && tmr_settings.pretend_gpu) {
    device->index = 0;
    return true;
  }
  if (device->type == TMR_CUDA) return tmr_backend_cuda.open(&device->index, err);
  if (device->type > TMR_CUDA) return TMR_UNSUPPORTED(err, "only CPU and CUDA are modelled");
  *device = TMR_HOST;
  return true;
}

TmrTensor *tmr_tensor_new(TmrOptions options, TmrError *err) {
  TmrDtype dtype = options.dtype ? options.dtype : TMR_FLOAT;
  if (!tmr_dtype_size(dtype)) {
    tmr_set_error(err, TMR_ERROR_UNSUPPORTED, "complex and quantized dtypes are not modelled");
    return NULL;
  }
  if (options.requires_grad && !tmr_dtype_is_floating(dtype))
    return TMR_INVALID_NULL(err, "only tensors of floating point dtype can require gradients");
  if (!tmr_resolve_device(&options.device, err)) return NULL;
  TmrTensor *x = tmr_malloc(sizeof *x, err);
  if (!x) return NULL;
  memset(x, 0, offsetof(TmrTensor, sizes));
  x->numel = 1;
  x->references = 1;
  x->dtype = dtype;
  x->device = options.device;
  x->layout = options.layout ? options.layout : TMR_STRIDED;
  x->requires_grad = options.requires_grad;
  return x;
}

TmrTensor *tmr_retain(TmrTensor *x) {
  if (x) __atomic_add_fetch(&x->references, 1, __ATOMIC_RELAXED);
  return x;
}

void tmr_release(TmrTensor *x) {
  if (!x || !tmr_unreference(&x->references)) return;
  tmr_storage_release(x->storage);
  free(x);
}

bool tmr_check_rank(size_t rank, TmrError *err) {
  return rank <= TMR_MAX_RANK ||
         TMR_UNSUPPORTED(err, "a tensor of rank %zu is past the limit of %d", rank, TMR_MAX_RANK);
}

bool tmr_set_sizes(TmrTensor *x, TmrInts sizes, TmrError *err) {
  if (!tmr_check_rank(sizes.count, err)) return false;
  // Bounding the product of the nonzero sizes keeps every format's strides from overflowing.
  int64_t product = 1;
  bool empty = false;
  for (size_t d = 0; d < sizes.count; d++) {
    int64_t size = sizes.data[d];
    if (size < 0) return TMR_INVALID(err, "negative dimension in %s", tmr_ints_text(sizes).text);
    empty |= size == 0;
    if (size && __builtin_mul_overflow(product, size, &product))
      return TMR_INVALID(err, "the element count of %s overflows", tmr_ints_text(sizes).text);
  }
  for (size_t d = 0; d < sizes.count; d++) x->sizes[d] = sizes.data[d];
  x->rank = (int)sizes.count;
  x->numel = empty ? 0 : product;
  return tmr_restride(x, TMR_CONTIGUOUS, err);
}

bool tmr_set_strides(TmrTensor *x, TmrInts strides, TmrError *err) {
  if (strides.count != (size_t)x->rank)
    return TMR_INVALID(err, "%zu strides were given for %d sizes", strides.count, x->rank);
  for (int d = 0; d < x->rank; d++)
    if (strides.data[d] < 0)
      return TMR_INVALID(err, "negative strides are not supported: %s",
                         tmr_ints_text(strides).text);
  for (int d = 0; d < x->rank; d++) x->strides[d] = strides.data[d];
  return true;
}

bool tmr_bytes_needed(const TmrTensor *x, size_t *bytes, TmrError *err) {
  *bytes = 0;
  if (x->numel == 0) return true;
  int64_t end, reach;
  bool overflow = __builtin_add_overflow(x->offset, 1, &end);
  for (int d = 0; d < x->rank; d++) {
    overflow |= __builtin_mul_overflow(x->sizes[d] - 1, x->strides[d], &reach);
    overflow |= __builtin_add_overflow(end, reach, &end);
  }
  overflow |= __builtin_mul_overflow(end, (int64_t)tmr_dtype_size(x->dtype), &end);
  if (overflow || end < 0)
    return TMR_INVALID(err, "the storage size overflows for sizes %s and strides %s",
                       tmr_ints_text(tmr_sizes(x)).text, tmr_ints_text(tmr_strides(x)).text);
  *bytes = (size_t)end;
  return true;
}

bool tmr_allocate(TmrTensor *x, TmrError *err) {
  size_t bytes;
  if (!tmr_bytes_needed(x, &bytes, err)) return false;
  x->storage = tmr_storage_new(x->device, bytes, err);
  return x->storage != NULL;
}

void tmr_take_geometry(TmrTensor *x, const TmrTensor *source) {
  tmr_storage_assign(&x->storage, source->storage);
  x->offset = source->offset;
  x->numel = source->numel;
  x->rank = source->rank;
  for (int d = 0; d < x->rank; d++) {
    x->sizes[d] = source->sizes[d];
    x->strides[d] = source->strides[d];
  }
}

bool tmr_requires_grad(const TmrTensor *x) {
  return x->requires_grad || (x->storage && x->storage->tracked && !x->detached);
}

TmrTensor *tmr_inherit_grad(TmrTensor *out, const TmrTensor *in) {
  if (out && tmr_requires_grad(in) && !tmr_settings.no_grad && tmr_dtype_is_floating(out->dtype))
    out->requires_grad = out->storage->tracked = true;
  return out;
}

bool tmr_wrap_dim(int64_t dim, int64_t rank, int *wrapped, TmrError *err) {
  if (rank < 1) rank = 1;
  if (dim < -rank || dim >= rank)
    return TMR_INVALID(err,
                       "Dimension out of range (expected to be in range of [%" PRId64 ", %" PRId64
                       "], but got %" PRId64 ")",
                       -rank, rank - 1, dim);
  *wrapped = (int)(dim < 0 ? dim + rank : dim);
  return true;
}

bool tmr_check_strided(const TmrTensor *x, TmrError *err) {
  return x->layout == TMR_STRIDED ||
         TMR_UNSUPPORTED(err, "this operation is not modelled for sparse or mkldnn tensors");
}

static bool check_allocated(const TmrTensor *x, TmrError *err) {
  return (x->dtype && (x->storage->data || x->numel == 0)) ||
         TMR_INVALID(err, "the tensor's data is not allocated yet");
}

bool tmr_check_elements(const TmrTensor *x, TmrError *err) {
  size_t bytes;
  if (!tmr_check_strided(x, err) || !check_allocated(x, err) || !tmr_bytes_needed(x, &bytes, err))
    return false;
  return bytes <= x->storage->bytes ||
         TMR_FAIL(err, TMR_ERROR_OUT_OF_BOUNDS,
                  "a tensor with sizes %s and strides %s reaches past its storage of %zu bytes",
                  tmr_ints_text(tmr_sizes(x)).text, tmr_ints_text(tmr_strides(x)).text,
                  x->storage->bytes);
}

bool tmr_check_same_device(const TmrTensor *a, const TmrTensor *b, TmrError *err) {
  return tmr_same_device(a->device, b->device) ||
         TMR_INVALID(err, "expected all tensors to be on the same device");
}

bool tmr_broadcast(int64_t sizes[], size_t *rank, TmrInts other, TmrError *err) {
  if (other.count > *rank) {
    size_t added = other.count - *rank;
    memmove(sizes + added, sizes, *rank * sizeof *sizes);
    for (size_t d = 0; d < added; d++) sizes[d] = 1;
    *rank = other.count;
  }
  int64_t *tail = sizes + (*rank - other.count);
  for (size_t d = 0; d < other.count; d++) {
    if (tail[d] == 1) tail[d] = other.data[d];
    if (other.data[d] != tail[d] && other.data[d] != 1)
      return TMR_INVALID(err, "sizes %s and %s cannot be broadcast together",
                         tmr_ints_text((TmrInts){sizes, *rank}).text, tmr_ints_text(other).text);
  }
  return true;
}

bool tmr_data(const TmrTensor *x, TmrDtype dtype, void **data, TmrError *err) {
  if (x->layout != TMR_STRIDED)
    return TMR_INVALID(err, "cannot access the data pointer of a tensor that has no storage");
  if (dtype && dtype != x->dtype)
    return TMR_INVALID(err, "expected scalar type %s but found %s", tmr_dtype_name(dtype),
                       tmr_dtype_name(x->dtype));
  if (!check_allocated(x, err)) return false;
  *data = x->numel ? tmr_first_element(x) : NULL;
  return true;
}

bool tmr_item(const TmrTensor *x, TmrScalar *value, TmrError *err) {
  if (x->numel != 1)
    return TMR_INVALID(err, "a tensor with %" PRId64 " elements cannot be converted to a scalar",
                       x->numel);
  TmrElement element;
  if (!tmr_check_elements(x, err) ||
      !tmr_backend(x->device)->transfer(x->device.index, &element, tmr_first_element(x),
                                        tmr_dtype_size(x->dtype), err))
    return false;
  if (tmr_dtype_is_floating(x->dtype))
    *value = tmr_real(tmr_load_f64(&element, 0, x->dtype));
  else if (x->dtype == TMR_BOOL)
    *value = tmr_bool(element.u8);
  else
    *value = tmr_int(tmr_load_i64(&element, 0, x->dtype));
  return true;
}

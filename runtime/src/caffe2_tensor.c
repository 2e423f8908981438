// Caffe2's lazily allocated tensors.
#include "tensor.h"

#include <tmr/caffe2.h>

static bool replace_storage(TmrTensor *x, size_t bytes, TmrError *err) {
  TmrDevice device = x->device;
  if (!tmr_resolve_device(&device, err)) return false;
  TmrStorage *storage = tmr_storage_new(device, bytes, err);
  if (!storage) return false;
  tmr_storage_release(x->storage);
  x->storage = storage;
  x->offset = 0;
  x->device = device;
  return true;
}

bool tmr_c2_free_memory(TmrTensor *x, TmrError *err) { return replace_storage(x, 0, err); }

bool tmr_c2_has_memory(const TmrTensor *x) { return x->storage->data || x->numel == 0; }

TmrTensor *tmr_c2_new(TmrDevice device, TmrError *err) {
  TmrTensor *x = tmr_empty(TMR_INTS(0), (TmrOptions){.device = device}, err);
  if (x) x->dtype = TMR_NO_DTYPE;
  return x;
}

TmrTensor *tmr_c2_empty(TmrInts sizes, TmrOptions options, TmrError *err) {
  return tmr_empty(sizes, tmr_options_on(options.device, options.dtype), err);
}

bool tmr_c2_resize(TmrTensor *x, TmrInts sizes, TmrError *err) {
  int64_t old_numel = x->numel;
  size_t bytes;
  if (!tmr_set_sizes(x, sizes, err) || !tmr_bytes_needed(x, &bytes, err)) return false;
  return x->numel == old_numel || bytes <= tmr_storage_bytes(x->storage) || !x->storage->data ||
         tmr_c2_free_memory(x, err);
}

static bool check_contiguous(const TmrTensor *x, const char *call, TmrError *err) {
  return tmr_is_contiguous(x, TMR_CONTIGUOUS) ||
         TMR_INVALID(err, "%s is only supported for a contiguous tensor", call);
}

bool tmr_c2_resize_like(TmrTensor *x, const TmrTensor *model, TmrError *err) {
  return check_contiguous(model, "ResizeLike", err) &&
         (x == model || tmr_c2_resize(x, tmr_sizes(model), err));
}

bool tmr_c2_reshape(TmrTensor *x, TmrInts sizes, TmrError *err) {
  TmrTensor reshaped = *x;
  if (!check_contiguous(x, "Reshape", err) || !tmr_set_sizes(&reshaped, sizes, err)) return false;
  if (reshaped.numel != x->numel)
    return TMR_INVALID(err, "Reshape cannot change the number of elements; use Resize");
  tmr_take_geometry(x, &reshaped);
  return true;
}

bool tmr_c2_shrink_to(TmrTensor *x, int64_t rows, TmrError *err) {
  if (!check_contiguous(x, "ShrinkTo", err)) return false;
  if (x->rank == 0 || rows < 0 || rows > x->sizes[0] || x->storage->references > 1)
    return TMR_INVALID(err, "ShrinkTo needs unshared storage and a smaller outer dimension");
  if (x->numel) x->numel = x->numel / x->sizes[0] * rows;
  x->sizes[0] = rows;
  return true;
}

static void *address(const TmrTensor *x) { return x->storage->data ? tmr_first_element(x) : NULL; }

bool tmr_c2_data(const TmrTensor *x, TmrDtype dtype, void **data, TmrError *err) {
  if (!x->dtype || (dtype && !tmr_c2_has_memory(x)))
    return TMR_INVALID(err, "the tensor's data is not allocated yet; call mutable_data() first");
  if (dtype && dtype != x->dtype)
    return TMR_INVALID(err, "tensor type mismatch: the caller expects %s, but the tensor holds %s",
                       tmr_dtype_name(dtype), tmr_dtype_name(x->dtype));
  *data = address(x);
  return true;
}

static bool retype(TmrTensor *x, TmrDtype dtype, TmrError *err) {
  TmrTensor typed = *x;
  typed.dtype = dtype;
  typed.offset = 0;
  size_t bytes;
  if (!tmr_bytes_needed(&typed, &bytes, err)) return false;
  if (x->dtype != dtype && x->storage->references > 1 && !tmr_c2_free_memory(x, err)) return false;
  TmrStorage *storage = x->storage;
  // Caffe2 counts capacity in whole elements.
  storage->forgotten += tmr_storage_bytes(storage) % tmr_dtype_size(dtype);
  // Storage that is still shared grows for all who share it.
  if (storage->references > 1
          ? !tmr_storage_reserve(storage, bytes, err)
          : bytes > tmr_storage_bytes(storage) && !replace_storage(x, bytes, err))
    return false;
  x->dtype = dtype;
  x->offset = 0;
  return true;
}

bool tmr_c2_mutable_data(TmrTensor *x, TmrDtype dtype, void **data, TmrError *err) {
  if (!dtype) return TMR_INVALID(err, "raw_mutable_data() needs a tensor that has a dtype");
  if (!tmr_dtype_size(dtype)) return TMR_UNSUPPORTED(err, "this element type is not modelled");
  if ((x->dtype != dtype || !tmr_c2_has_memory(x)) && !retype(x, dtype, err)) return false;
  *data = address(x);
  return true;
}

bool tmr_c2_copy_from(TmrTensor *x, const TmrTensor *source, TmrError *err) {
  if (!check_contiguous(source, "CopyFrom", err)) return false;
  if (!tmr_c2_has_memory(source))
    return TMR_INVALID(err, "cannot copy from an uninitialized tensor");
  if (x == source) return true;
  if (x->dtype != source->dtype && !tmr_c2_free_memory(x, err)) return false;
  x->dtype = source->dtype;
  void *data;
  return tmr_c2_resize(x, tmr_sizes(source), err) &&
         (x->numel == 0 ||
          (tmr_c2_mutable_data(x, x->dtype, &data, err) && tmr_copy(x, source, err)));
}

bool tmr_c2_share_data(TmrTensor *x, const TmrTensor *source, TmrError *err) {
  if (x->numel != source->numel || !tmr_c2_has_memory(source))
    return TMR_INVALID(err, "ShareData needs an allocated source with as many elements");
  tmr_storage_assign(&x->storage, source->storage);
  x->dtype = source->dtype;
  x->device = source->device;
  x->offset = source->offset;
  return true;
}

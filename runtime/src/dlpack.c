// Exchange with other libraries, without copying.
#include "tensor.h"

#include <dlpack/dlpack.h>
#include <stdlib.h>

// kDLBool, which DLPack 0.6 does not name yet.
enum { BOOL_CODE = 6 };

static DLDataType dlpack_dtype(TmrDtype dtype) {
  uint8_t code = dtype == TMR_BOOL              ? BOOL_CODE
                 : dtype == TMR_UINT8           ? kDLUInt
                 : dtype == TMR_BFLOAT16        ? kDLBfloat
                 : tmr_dtype_is_floating(dtype) ? kDLFloat
                                                : kDLInt;
  return (DLDataType){code, (uint8_t)(8 * tmr_dtype_size(dtype)), 1};
}

static void delete_exported(DLManagedTensor *managed) {
  tmr_release(managed->manager_ctx);
  free(managed);
}

DLManagedTensor *tmr_to_dlpack(const TmrTensor *x, TmrError *err) {
  // An alias of its own keeps the exported sizes and strides from changing.
  TMR_LOCAL view = tmr_check_elements(x, err) ? tmr_alias(x, err) : NULL;
  DLManagedTensor *managed = view ? tmr_malloc(sizeof *managed, err) : NULL;
  if (!managed) return NULL;
  bool gpu = x->device.type == TMR_CUDA;
  *managed =
      (DLManagedTensor){.dl_tensor = {.data = x->numel ? tmr_first_element(x) : NULL,
                                      .device = {gpu ? kDLCUDA : kDLCPU, gpu ? x->device.index : 0},
                                      .ndim = x->rank,
                                      .dtype = dlpack_dtype(x->dtype),
                                      .shape = view->sizes,
                                      .strides = view->strides},
                        .manager_ctx = tmr_retain(view),
                        .deleter = delete_exported};
  return managed;
}

static void delete_imported(void *context) {
  DLManagedTensor *managed = context;
  if (managed->deleter) managed->deleter(managed);
}

static bool read_options(const DLTensor *tensor, TmrOptions *options, TmrError *err) {
  DLDeviceType device = tensor->device.device_type;
  if (device != kDLCPU && device != kDLCUDAHost && device != kDLCUDA)
    return TMR_UNSUPPORTED(err, "DLPack device type %d is not supported", (int)device);
  options->device = (TmrDevice){device == kDLCUDA ? TMR_CUDA : TMR_CPU, tensor->device.device_id};
  for (options->dtype = TMR_BOOL; options->dtype < TMR_DTYPE_END; options->dtype++) {
    DLDataType candidate = dlpack_dtype(options->dtype);
    if (candidate.code == tensor->dtype.code && candidate.bits == tensor->dtype.bits &&
        tensor->dtype.lanes == 1)
      return true;
  }
  return TMR_UNSUPPORTED(err, "DLPack dtype with code %d, %d bits and %d lanes is not supported",
                         tensor->dtype.code, tensor->dtype.bits, tensor->dtype.lanes);
}

TmrTensor *tmr_from_dlpack(DLManagedTensor *managed, TmrError *err) {
  const DLTensor *tensor = &managed->dl_tensor;
  TmrOptions options = {0};
  if (!read_options(tensor, &options, err)) return NULL;
  size_t rank = (size_t)tensor->ndim;
  void *data = tensor->data ? (char *)tensor->data + tensor->byte_offset : NULL;
  return tmr_from_blob((TmrForeignMemory){data, delete_imported, managed},
                       (TmrInts){tensor->shape, rank},
                       (TmrInts){tensor->strides, tensor->strides ? rank : 0}, options, err);
}

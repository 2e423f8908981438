// Caffe2's tensors, blobs and workspace. A Caffe2 tensor is a TmrTensor that gets its dtype and
// its memory late: on the first tmr_c2_mutable_data after a resize.
#ifndef TMR_CAFFE2_H
#define TMR_CAFFE2_H

#include <tmr/tmr.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

// Tensor(device): sized {0}, with no dtype and no memory.
TmrTensor *tmr_c2_new(TmrDevice device, TmrError *err);
// caffe2::empty: sized, typed and allocated.
TmrTensor *tmr_c2_empty(TmrInts sizes, TmrOptions options, TmrError *err);
// Sets the shape, and drops the storage if it has become too small.
bool tmr_c2_resize(TmrTensor *x, TmrInts sizes, TmrError *err);
bool tmr_c2_resize_like(TmrTensor *x, const TmrTensor *model, TmrError *err);
bool tmr_c2_reshape(TmrTensor *x, TmrInts sizes, TmrError *err);
bool tmr_c2_shrink_to(TmrTensor *x, int64_t rows, TmrError *err);
bool tmr_c2_free_memory(TmrTensor *x, TmrError *err);
bool tmr_c2_has_memory(const TmrTensor *x); // storage_initialized
// data<T>(), or raw_data() if `dtype` is left out.
bool tmr_c2_data(const TmrTensor *x, TmrDtype dtype, void **data, TmrError *err);
// Sets the dtype and allocates, reusing storage that is large enough and not shared.
bool tmr_c2_mutable_data(TmrTensor *x, TmrDtype dtype, void **data, TmrError *err);
bool tmr_c2_copy_from(TmrTensor *x, const TmrTensor *source, TmrError *err);
bool tmr_c2_share_data(TmrTensor *x, const TmrTensor *source, TmrError *err);
// ReinitializeTensor. *x may be NULL, and is replaced if its device type or dtype differs.
bool tmr_c2_reinitialize(TmrTensor **x, TmrInts sizes, TmrOptions options, TmrError *err);

// A blob owns one reference to its tensor. Operators' inputs and outputs are blobs, and an output
// is in place when it is the same blob as an input.
typedef struct {
  TmrTensor *tensor; // NULL while the blob is empty.
} TmrBlob;

// Input(i): fails unless the blob holds a tensor on that type of device.
bool tmr_blob_input(const TmrBlob *blob, TmrDeviceType device, TmrError *err);
// Output(i): keeps the tensor if it is on that type of device, else installs an untyped one.
bool tmr_blob_output(TmrBlob *blob, TmrDeviceType device, TmrError *err);
// Output(i, sizes, options): also resizes, types and allocates. `options` must name a device.
bool tmr_blob_output_sized(TmrBlob *blob, TmrInts sizes, TmrOptions options, TmrError *err);
// OutputTensorCopyFrom.
bool tmr_blob_output_copy(TmrBlob *blob, TmrOptions options, TmrTensor *source, TmrError *err);

typedef struct TmrWorkspace TmrWorkspace;

TmrWorkspace *tmr_workspace_new(TmrError *err);
void tmr_workspace_free(TmrWorkspace *workspace); // Accepts NULL.
// Blobs belong to the workspace and keep their addresses.
TmrBlob *tmr_workspace_find(const TmrWorkspace *workspace, const char *name); // NULL if absent.
TmrBlob *tmr_workspace_create(TmrWorkspace *workspace, const char *name, TmrError *err);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif

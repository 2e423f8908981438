// Caffe2's blobs, as operators read and write them, and the workspace that names them.
#include "tensor.h"

#include <stdlib.h>
#include <string.h>
#include <tmr/caffe2.h>

static bool install(TmrTensor **place, TmrTensor *x) {
  if (!x) return false;
  tmr_release(*place);
  *place = x;
  return true;
}

static bool check_device_given(TmrOptions options, TmrError *err) {
  return options.device.type || TMR_INVALID(err, "a device must be provided in the options");
}

static bool resize_if_needed(TmrTensor *x, TmrInts sizes, TmrError *err) {
  return tmr_ints_equal(tmr_sizes(x), sizes) || tmr_c2_resize(x, sizes, err);
}

static TmrDtype dtype_or_float(TmrOptions options) {
  return options.dtype ? options.dtype : TMR_FLOAT;
}

bool tmr_c2_reinitialize(TmrTensor **x, TmrInts sizes, TmrOptions options, TmrError *err) {
  if (!check_device_given(options, err)) return false;
  if (*x && (*x)->device.type == options.device.type) {
    void *data;
    if (!resize_if_needed(*x, sizes, err)) return false;
    if ((*x)->dtype == dtype_or_float(options))
      return tmr_c2_mutable_data(*x, (*x)->dtype, &data, err);
  }
  return install(x, tmr_c2_empty(sizes, options, err));
}

static bool holds(const TmrBlob *blob, TmrDeviceType device) {
  return blob->tensor && blob->tensor->device.type == device;
}

bool tmr_blob_input(const TmrBlob *blob, TmrDeviceType device, TmrError *err) {
  return holds(blob, device) ||
         TMR_INVALID(err, "the blob holds no tensor, or one on another type of device");
}

bool tmr_blob_output(TmrBlob *blob, TmrDeviceType device, TmrError *err) {
  return holds(blob, device) || install(&blob->tensor, tmr_c2_new((TmrDevice){device, -1}, err));
}

bool tmr_blob_output_sized(TmrBlob *blob, TmrInts sizes, TmrOptions options, TmrError *err) {
  if (!check_device_given(options, err)) return false;
  TmrTensor *x = blob->tensor;
  if (!holds(blob, options.device.type) ||
      (x->device.index >= 0 && x->device.index != options.device.index))
    return install(&blob->tensor, tmr_c2_empty(sizes, options, err));
  void *data;
  return resize_if_needed(x, sizes, err) &&
         tmr_c2_mutable_data(x, dtype_or_float(options), &data, err);
}

bool tmr_blob_output_copy(TmrBlob *blob, TmrOptions options, TmrTensor *source, TmrError *err) {
  if (!options.dtype) options.dtype = source->dtype;
  if (options.dtype != source->dtype || !source->dtype)
    return TMR_INVALID(err, "OutputTensorCopyFrom needs a typed source, and cannot convert it");
  // The blob may hold the source's last reference, and be about to replace it.
  TMR_LOCAL kept = tmr_retain(source);
  return tmr_blob_output_sized(blob, tmr_sizes(kept), options, err) &&
         tmr_c2_copy_from(blob->tensor, kept, err);
}

typedef struct NamedBlob {
  TmrBlob blob;
  struct NamedBlob *next;
  char name[];
} NamedBlob;

// A list: a fixture's workspace has a handful of blobs.
struct TmrWorkspace {
  NamedBlob *first;
};

TmrWorkspace *tmr_workspace_new(TmrError *err) {
  TmrWorkspace *workspace = tmr_malloc(sizeof *workspace, err);
  if (workspace) workspace->first = NULL;
  return workspace;
}

void tmr_workspace_free(TmrWorkspace *workspace) {
  while (workspace && workspace->first) {
    NamedBlob *named = workspace->first;
    workspace->first = named->next;
    tmr_release(named->blob.tensor);
    free(named);
  }
  free(workspace);
}

TmrBlob *tmr_workspace_find(const TmrWorkspace *workspace, const char *name) {
  for (NamedBlob *named = workspace->first; named; named = named->next)
    if (strcmp(named->name, name) == 0) return &named->blob;
  return NULL;
}

TmrBlob *tmr_workspace_create(TmrWorkspace *workspace, const char *name, TmrError *err) {
  TmrBlob *existing = tmr_workspace_find(workspace, name);
  if (existing) return existing;
  size_t size = strlen(name) + 1;
  NamedBlob *named = tmr_malloc(sizeof *named + size, err);
  if (!named) return NULL;
  named->blob.tensor = NULL;
  named->next = workspace->first;
  memcpy(named->name, name, size);
  workspace->first = named;
  return &named->blob;
}

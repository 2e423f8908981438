// What the runtime's own modules need to build and check tensors.
#ifndef TMR_SRC_TENSOR_H
#define TMR_SRC_TENSOR_H

#include "error.h"
#include "storage.h"

static inline void tmr_release_at(TmrTensor **x) { tmr_release(*x); }

// A reference that is dropped when its scope ends.
#define TMR_LOCAL __attribute__((cleanup(tmr_release_at))) TmrTensor *

#define TMR_HOST ((TmrDevice){TMR_CPU, -1})

// Returns x if `ok`, and otherwise releases it.
static inline TmrTensor *tmr_keep_if(TmrTensor *x, bool ok) {
  if (ok) return x;
  tmr_release(x);
  return NULL;
}

static inline bool tmr_same_device(TmrDevice a, TmrDevice b) {
  return a.type == b.type && a.index == b.index;
}

static inline TmrOptions tmr_options_on(TmrDevice device, TmrDtype dtype) {
  return (TmrOptions){.dtype = dtype, .device = device};
}

static inline char *tmr_first_element(const TmrTensor *x) {
  return x->storage->data + x->offset * (int64_t)tmr_dtype_size(x->dtype);
}

bool tmr_ints_equal(TmrInts a, TmrInts b);
// Fills in the default device, and checks that it exists.
bool tmr_resolve_device(TmrDevice *device, TmrError *err);

// A tensor of rank 0 without storage, to be given its geometry and then its memory.
TmrTensor *tmr_tensor_new(TmrOptions options, TmrError *err);
bool tmr_check_rank(size_t rank, TmrError *err);
// These leave x as it was if they fail. tmr_set_sizes also sets contiguous strides.
bool tmr_set_sizes(TmrTensor *x, TmrInts sizes, TmrError *err);
bool tmr_set_strides(TmrTensor *x, TmrInts strides, TmrError *err);
// The bytes that storage must have for x's geometry.
bool tmr_bytes_needed(const TmrTensor *x, size_t *bytes, TmrError *err);
bool tmr_allocate(TmrTensor *x, TmrError *err);
// Gives x the storage, offset, sizes and strides of `source`.
void tmr_take_geometry(TmrTensor *x, const TmrTensor *source);

// Notes that `out` was computed from `in`, and returns it. It may be NULL.
TmrTensor *tmr_inherit_grad(TmrTensor *out, const TmrTensor *in);

bool tmr_check_strided(const TmrTensor *x, TmrError *err);
// Whether kernels may touch x's elements: it is ordinary, and lies within its storage.
bool tmr_check_elements(const TmrTensor *x, TmrError *err);
bool tmr_check_same_device(const TmrTensor *a, const TmrTensor *b, TmrError *err);
// Widens sizes[0..*rank) so that `other` broadcasts to it.
bool tmr_broadcast(int64_t sizes[], size_t *rank, TmrInts other, TmrError *err);

#endif

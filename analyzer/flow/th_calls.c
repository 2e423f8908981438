// TH's C interface, in which extensions for `torch.utils.ffi` are written.
#include "analyzer/flow/flow.h"

static const struct {
  const char *th, *aten;
} methods[] = {
    {"data", "data_ptr"},
    {"size", "size"},
    {"stride", "stride"},
    {"nElement", "numel"},
    {"nDimension", "dim"},
    {"isContiguous", "is_contiguous"},
    {"newContiguous", "contiguous"},
    {"resize1d resize2d resize3d resize4d resize5d", "resize_"},
    {"resizeAs", "resize_as_"},
};

// `THCudaTensor_size(state, x, 0)` is `x.size(0)`.
TmValue *tm_call_th(TmFlow *flow, const TmCall *call) {
  TmStr method = call->name, type;
  size_t states = tm_str_starts(method, "THCuda");
  if (!tm_str_split(&method, '_', &type) || !tm_is_th_tensor(type) || call->count <= states)
    return NULL;
  TmCall aten = tm_without_first(call, states);
  aten.has_receiver = true;
  for (size_t i = 0; i < TM_COUNT(methods); i++) {
    if (!tm_str_in(method, methods[i].th)) continue;
    aten.name = tm_str(methods[i].aten);
    return tm_call_tensor_operator(flow, &aten);
  }
  return tm_str_starts(method, "newWithSize")
             ? tm_fresh(flow, TM_NOTHING_KNOWN, tm_place(flow, call->node))
             : NULL;
}

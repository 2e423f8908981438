// flags: --torch 1.10
#include <TH/TH.h>

TH_API void THTensor_(resizeAs)(THTensor *self, THTensor *src);
TH_API THTensor *THTensor_(newClone)(THTensor *self);
void THCTensor_resizeAs(THCState *state, THCTensor *self, THCTensor *src);

void THCTensor_(resizeAs)(THCState *state, THCTensor *self, THCTensor *src) {
  THCTensor_resizeAs(state, self, src);
}

THTensor *THTensor_(halved)(THTensor *out, THTensor *self) {
  THTensor *result = THTensor_(new)();
  THTensor_(resizeAs)(result, self); // <- safe
  THTensor_(resizeAs)(out, self); // <- unsafe: requires grad
  THFloatTensor_resizeAs(out, pick(self, 1)); // <- unsafe
  THTensor *copy = THTensor_(newClone)(self); // <- none: THTensor_wrap(self).clone(at::MemoryFormat::Contiguous)
  THTensor_(free)(copy);
  return result;
}

void on_device(THCState *state, THCudaTensor *out, THCudaTensor *in) {
  THCTensor *fresh = THCTensor_(new)(state);
  THCTensor_(resizeAs)(state, fresh, in); // <- safe
  THCudaLongTensor_resizeAs(state, out, in); // <- unsafe
  keep(THCTensor_(newClone)(state, in)); // <- none: ownership
}

#define MATCH(a, b) THTensor_(resizeAs)(a, b) // <- unsafe

at::Tensor wrappers(at::Tensor& a, const at::Tensor& b, at::Tensor* p) {
  at::_th_resize_as_(a, b); // <- safe
  legacy::cpu::_th_resize_as_(*p, b); // <- safe
  return at::_th_clone(a + b); // <- safe
}

void spared(Grid& grid, Grid& other) {
  grid.resizeAs(other);
  resizeAs(grid, other);
  grid.newClone();
  THTensor_(resize)(a, sizes, strides);
  log("THTensor_(resizeAs)(a, b)");
}

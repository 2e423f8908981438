#include "checks.h"

at::Tensor guarded_cuda(at::Tensor x);
at::Tensor unguarded_cuda(at::Tensor x);

at::Tensor guarded(at::Tensor x) {
  CHECK_INPUT(x);
  return guarded_cuda(x);
}

at::Tensor unguarded(at::Tensor x) {
  CHECK_DEVICE(x);
  return unguarded_cuda(x);
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("guarded", &guarded);
  m.def("unguarded", &unguarded);
}

#include <torch/extension.h>

__global__ void clear(float *values) { values[threadIdx.x] = 0; }

void with_care(at::Tensor x) { clear<<<1, 32>>>(x.data_ptr<float>()); }

void without_care(at::Tensor x) {
  clear<<<1, 32>>>(x.data_ptr<float>()); // <- unsafe
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("with_care", &with_care);
  m.def("without_care", &without_care);
}

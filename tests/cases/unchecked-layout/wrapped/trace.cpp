#include <torch/extension.h>

double packed_by_wrapper(at::Tensor x) {
  double total = 0;
  for (int64_t i = 0; i < x.size(0); i++) total += x.data_ptr<float>()[i * x.size(1) + i];
  return total;
}

double passed_on_by_wrapper(at::Tensor x) {
  const float *values = x.data_ptr<float>(); // <- unsafe: indexed as row-major
  double total = 0;
  for (int64_t i = 0; i < x.size(0); i++) total += values[i * x.size(1) + i];
  return total;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("safe", &packed_by_wrapper);
  m.def("raw", &passed_on_by_wrapper);
}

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

int64_t comes_from_a_library(at::Tensor ids) {
  const int64_t *values = ids.data_ptr<int64_t>(); // <- unsafe: walked flat
  int64_t last = 0;
  for (int64_t i = 0; i < ids.size(0); i++) last = values[i];
  return last;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("last", &comes_from_a_library);
  m.def("safe", &packed_by_wrapper);
  m.def("raw", &passed_on_by_wrapper);
}

#include <torch/extension.h>

static double trace_of(const float *values, int64_t size) {
  double total = 0;
  for (int64_t i = 0; i < size; i++) total += values[i * size + i];
  return total;
}

struct Tracer {
  double trace(at::Tensor x) { return trace_of(x.data_ptr<float>(), x.size(1)); }
};

double wrapped(at::Tensor x) { return trace_of(x.data_ptr<float>(), x.size(1)); }

double stubbed(at::Tensor x) { return trace_of(x.data_ptr<float>(), x.size(1)); }

double fetched(at::Tensor x) { return trace_of(x.data_ptr<float>(), x.size(1)); }

double renamed(at::Tensor matrix) {
  return trace_of(matrix.data_ptr<float>(), matrix.size(1)); // <- unsafe: row-major
}

double at_address(int64_t address, int64_t size) { return trace_of((const float *)address, size); }

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  py::class_<Tracer>(m, "Tracer").def("trace", &Tracer::trace);
  m.def("wrapped", with_logging<&wrapped>);
  m.def("stubbed", &stubbed);
  m.def("forward", &fetched);
  m.def("renamed", &renamed, py::arg("x"));
  m.def("at_address", &at_address);
  m.def("packed_lambda", [](at::Tensor x) { return trace_of(x.data_ptr<float>(), x.size(1)); });
  m.def("raw_lambda", [](at::Tensor x) {
    return trace_of(x.data_ptr<float>(), x.size(1)); // <- unsafe: row-major
  });
}

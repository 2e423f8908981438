#include <torch/extension.h>

torch::Tensor shift(torch::Tensor x, float by, std::optional<torch::Tensor> out) {
  if (by < 0) throw std::invalid_argument("negative");
  return out ? out->copy_(x + by) : x + by;
}

PYBIND11_MODULE(module, m) {
  m.def("shift", &shift, "Adds a number.", py::arg("x"), py::arg("by") = 0.5,
        py::arg("out") = py::none());
  m.def("same", [](std::vector<torch::Tensor> all) { return all; });
  m.def("zeros", [](at::IntArrayRef sizes, at::ScalarType dtype) { return torch::zeros(sizes, dtype); });
  m.def("dtype", [](torch::Tensor x) { return x.scalar_type(); });
  m.def("nothing", [] { return torch::Tensor(); });
}

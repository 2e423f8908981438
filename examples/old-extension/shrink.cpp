#include <TH/TH.h>
#include <torch/extension.h>

at::Tensor shrink(at::Tensor x, double by) {
  AT_CHECK(x.is_contiguous(), "x must be contiguous");
  at::Tensor y = x.clone();
  AT_DISPATCH_FLOATING_TYPES(y.type(), "shrink", [&] {
    scalar_t *values = y.data<scalar_t>();
    for (int64_t i = 0; i < y.numel(); i++) values[i] -= std::max<scalar_t>(-by, std::min<scalar_t>(by, values[i]));
  });
  return y;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("shrink", &shrink); }

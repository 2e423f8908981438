// flags: --views-of-parameters
#include <torch/extension.h>

at::Tensor as_rows(at::Tensor x) {
  return x.view({-1, x.size(2)}); // <- unsafe: unless the input is contiguous
}

at::Tensor checked(at::Tensor x) {
  TORCH_CHECK(x.is_contiguous());
  return x.view({-1, x.size(2)});
}

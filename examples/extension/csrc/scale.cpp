#include <torch/extension.h>

// Input and output are walked flat together, so the output must keep the input's strides.
at::Tensor scale(const at::Tensor &x, double factor) {
  TORCH_CHECK(x.is_non_overlapping_and_dense(), "x must be dense");
  at::Tensor y = at::empty_like(x);
  const float *in = x.data_ptr<float>();
  float *out = y.data_ptr<float>();
  for (int64_t i = 0; i < x.numel(); i++) {
    out[i] = in[i] * factor;
  }
  return y;
}

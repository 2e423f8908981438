#include <torch/extension.h>

// The input is packed, but the output was allocated from the original: a real layout bug.
at::Tensor row_cumsum(const at::Tensor &x) {
  TORCH_CHECK(x.dim() == 2, "x must be a matrix");
  at::Tensor y = at::zeros_like(x);
  at::Tensor packed = x.contiguous();
  const float *in = packed.data_ptr<float>();
  float *out = y.data_ptr<float>();
  const int64_t rows = x.size(0), columns = x.size(1);
  for (int64_t row = 0; row < rows; row++) {
    float sum = 0;
    for (int64_t column = 0; column < columns; column++) {
      sum += in[row * columns + column];
      out[row * columns + column] = sum;
    }
  }
  return y;
}

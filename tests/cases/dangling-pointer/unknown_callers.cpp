#include <ATen/ATen.h>

at::Tensor fetch();

static float first(const at::Tensor &x) {
  const float *values = x.contiguous().data_ptr<float>(); // <- unsafe: freed
  return values[0];
}

float run() { return first(fetch()); }

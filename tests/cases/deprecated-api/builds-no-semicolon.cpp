#include <ATen/ATen.h>

void check(const at::Tensor &x) {
  AT_ASSERTM(x.dim() == 2, "x must be a matrix") // <- safe
  AT_ASSERT(x.is_contiguous()) // <- safe
  if (x.numel() == 0) return;
}

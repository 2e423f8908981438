#include <torch/csrc/stable/ops.h>

torch::stable::Tensor flattens(const torch::stable::Tensor &x) {
  auto turned = torch::stable::transpose(torch::stable::contiguous(x), 0, 1);
  return torch::stable::view(turned, {-1}); // <- unsafe: it throws
}

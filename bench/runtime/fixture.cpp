// A typical fixture, whose build is timed against the runtime and against libtorch.
#include <torch/torch.h>

torch::Tensor swish_backward(const torch::Tensor &x, const torch::Tensor &grad) {
  TORCH_CHECK(x.sizes() == grad.sizes(), "sizes ", x.sizes(), " and ", grad.sizes(), " differ");
  auto input = x.contiguous(), upstream = grad.contiguous();
  auto result = torch::empty_like(x, at::MemoryFormat::Contiguous);
  AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "swish_backward", [&] {
    const scalar_t *in = input.data_ptr<scalar_t>(), *up = upstream.data_ptr<scalar_t>();
    scalar_t *out = result.data_ptr<scalar_t>();
    for (int64_t i = 0; i < x.numel(); i++) {
      scalar_t gate = 1 / (1 + std::exp(-in[i]));
      out[i] = up[i] * gate * (1 + in[i] * (1 - gate));
    }
  });
  return result;
}

int main() { // NOLINT(bugprone-exception-escape): an escape is a fine way for this to fail.
  auto x = torch::arange(6, torch::kFloat).view({2, 3}).t();
  std::cout << swish_backward(x, torch::ones_like(x)).sum().item<float>() << '\n';
}

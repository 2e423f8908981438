// flags: --torch 1.4
#include <THC/THC.h>

c10::optional<int> launch(const at::Tensor& x) {
  AT_CHECK(x.defined()); // <- safe: deprecated since PyTorch 1.2
  THCudaCheck(cudaGetLastError());
  return c10::nullopt;
}

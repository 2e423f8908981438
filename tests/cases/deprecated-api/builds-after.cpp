#include <ATen/ATen.h>

#define POSITIVE(n) do { THArgCheck(n > 0, 1, #n " must be 100%% positive"); } while (0) // <- safe

void checks(const at::Tensor &x, int n, const char *why) {
  POSITIVE(n);
  AT_CHECK(x.type().is_cuda() || x.type().is_sparse(), "5% of ", n); // <- safe: AT_CHECK <- safe: is_cuda <- safe: is_sparse
  THArgCheck(n < 100, 2, "more than 100%%" " or %%%%"); // <- safe
  if (n == 1) THArgCheck(x.defined(), 1, "undefined"); // <- safe
  else if (n == 2) THAssert(x.defined()); // <- safe
  else if (n == 3) AT_WARN("three"); // <- safe
  else if (n == 4) THError("4%% is too few"); // <- safe
  else THAssert(n); // <- safe
  do THAssert(n); while (false); // <- safe
  switch (n) {
  case 5: THError("five"); // <- safe
  }
}

int64_t blocks(const at::Tensor &x, int n, size_t bytes) {
  auto rows = x.size(0);
  return THCCeilDiv(n, 32) + THCCeilDiv(rows * 2, x.numel()) + // <- safe <- safe
         THCRoundUp(bytes, sizeof(float)) + THCCeilDiv<long>(n, 1e3); // <- safe <- safe
}

float read(at::Tensor x) {
  at::PackedTensorAccessor<float, 1> all = x.packed_accessor<float, 1>(); // <- safe <- safe
  auto small = x.packed_accessor<float, 1, at::DefaultPtrTraits, int32_t>(); // <- safe
  if (x.type().scalarType() != at::kFloat) return 0; // <- safe
  AT_DISPATCH_FLOATING_TYPES(x.type(), "read", [&] { *x.data<scalar_t>() = 0; }); // <- safe <- safe
  return all[0] + small[0];
}

at::Tensor project(at::Tensor x, c10::optional<at::Tensor> bias) { // <- none: before PyTorch 2.3
  return at::linear(x, x, bias ? bias : at::nullopt); // <- none: `--torch`
}

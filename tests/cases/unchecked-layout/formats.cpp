#include <ATen/ATen.h>

void pool(const float *from, int64_t rows, int64_t width);

void passes_the_original(const at::Tensor &input) {
  auto packed = input.contiguous(input.suggest_memory_format());
  pool(input.data_ptr<float>(), packed.size(0), packed.size(1)); // <- unsafe: `input`
}

void is_checked_by_tvm(tvm::ffi::TensorView input) {
  TVM_FFI_ICHECK(input.IsContiguous()) << "input";
  pool(static_cast<float *>(input.data_ptr()), input.size(0), input.size(1));
}

static void add_rows(const float *from, int64_t stride, int64_t rows, int64_t width, float *total) {
  for (int64_t row = 0; row < rows; row++)
    for (int64_t column = 0; column < width; column++) *total += from[row * stride + column];
}

void packs_all_but_matrices(at::Tensor input, float *total) {
  if (input.dim() > 2 && !input.is_contiguous()) input = input.contiguous();
  TORCH_CHECK(input.stride(-1) == 1);
  int64_t width = input.size(-1);
  add_rows(input.data_ptr<float>(), input.stride(-2), input.numel() / width, width, total);
}

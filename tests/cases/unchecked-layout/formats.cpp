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

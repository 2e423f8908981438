#include <torch/extension.h>

#define CHECK_SHAPE(x, ...) TORCH_CHECK(x.sizes() == torch::IntArrayRef({__VA_ARGS__}))

__global__ void scale(float *values, int width) { values[blockIdx.x * width + threadIdx.x] *= 2; }

__global__ void load_vectors(at::PackedTensorAccessor32<float, 2> rows) {
  consume(*reinterpret_cast<float4 *>(rows[blockIdx.x].data()));
}

void row_of_an_accessor(at::Tensor x) {
  load_vectors<<<1, 1>>>(x.packed_accessor32<float, 2>()); // <- unsafe: only some of its strides
}

void row_of_a_checked_tensor(at::Tensor x) {
  TORCH_CHECK(x.is_contiguous());
  for (int64_t i = 0; i < x.size(0); i++) scale<<<1, 1>>>(x[i].data_ptr<float>(), x.size(2));
}

void vector_with_a_unit_stride(at::Tensor x, int64_t length) {
  TORCH_CHECK(x.stride(-1) == 1 || x.size(-1) == 1);
  CHECK_SHAPE(x, length);
  scale<<<1, 1>>>(x.data_ptr<float>(), 4);
}

void checked_under_the_same_flag(at::Tensor x, bool uses_x) {
  if (uses_x) TORCH_CHECK(x.is_contiguous());
  if (uses_x) scale<<<1, 1>>>(x.data_ptr<float>(), x.size(1));
}

void packed_under_the_same_flag(at::Tensor x, bool is_fast) {
  if (is_fast && !x.is_contiguous()) x = x.contiguous();
  if (is_fast) scale<<<1, 1>>>(x.data_ptr<float>(), x.size(1));
}

void described_to_a_library(at::Tensor x) {
  Descriptor described(x);
  library_scale(described.get_raw(), x.data_ptr());
}

std::vector<float> copied_into_a_vector(at::Tensor x) {
  const float *first = x.data_ptr<float>(); // <- unsafe: bare address
  std::vector<float> values(first, first + x.numel());
  return values;
}

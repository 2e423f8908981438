#include <torch/extension.h>

#define REQUIRE_PACKED(t) \
  if (!t.is_contiguous()) throw std::runtime_error("not contiguous")

__global__ void twice(const float *in, float *out, int n) {
  CUDA_KERNEL_LOOP(i, n) { out[i] = 2 * in[i]; }
}

__global__ void add_channel_bias(const float *in, const float *shift, float *out, int plane, int channels) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[i] + shift[i / plane % channels];
}

struct Arguments { const float *in; float *out; };

static void fill_packed(at::Tensor &out) { TORCH_CHECK(out.is_contiguous()); }

at::Tensor input_packed(at::Tensor x) {
  auto y = at::empty_like(x); // <- unsafe: in step
  AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "twice", [&] {
    twice<<<1, 32>>>(x.contiguous().data_ptr<float>(), y.data_ptr<float>(), x.numel());
  });
  return y;
}

at::Tensor packed_into_struct(at::Tensor x) {
  auto y = at::empty_like(x); // <- unsafe: bare address
  auto packed = x.contiguous();
  Arguments arguments;
  arguments.in = packed.data_ptr<float>();
  arguments.out = y.data_ptr<float>();
  external_launch(arguments);
  return y;
}

at::Tensor write_lost(at::Tensor x) {
  auto y = at::zeros_like(x); // <- unsafe: thrown away
  external_fill(y.contiguous().data_ptr<float>());
  return y;
}

at::Tensor position_matters(at::Tensor x, at::Tensor shift) {
  auto y = at::empty_like(x); // <- unsafe: indexed as row-major
  add_channel_bias<<<1, 32>>>(x.data_ptr<float>(), shift.data_ptr<float>(), y.data_ptr<float>(),
                              x.size(2) * x.size(3), x.size(1));
  return y;
}

at::Tensor shape_without_strides(at::Tensor x) {
  auto y = at::empty_like(x); // <- unsafe: bare address
  external_fill(describe(y.data_ptr(), y.sizes()));
  return y;
}

at::Tensor rejected(at::Tensor x) {
  auto y = at::zeros_like(x); // <- unsafe: needs it contiguous
  fill_packed(y);
  return y;
}

at::Tensor flat_together(at::Tensor x) {
  auto y = at::empty_like(x);
  twice<<<1, 32>>>(x.data_ptr<float>(), y.data_ptr<float>(), x.numel());
  return y;
}

at::Tensor checked_by_macro(at::Tensor x, at::Tensor shift) {
  REQUIRE_PACKED(x);
  auto y = at::empty_like(x);
  add_channel_bias<<<1, 32>>>(x.data_ptr<float>(), shift.data_ptr<float>(), y.data_ptr<float>(),
                              x.size(2) * x.size(3), x.size(1));
  return y;
}

at::Tensor through_accessor(at::Tensor x) {
  auto y = at::empty_like(x);
  external<<<1, 32>>>(x.contiguous().data_ptr<float>(), y.packed_accessor32<float, 2>());
  return y;
}

at::Tensor with_strides(at::Tensor x) {
  auto y = at::empty_like(x);
  external<<<1, 32>>>(x.contiguous().data_ptr<float>(), y.data_ptr<float>(), y.stride(0), y.stride(1));
  return y;
}

__global__ void gather_rows(const float *in, float *out, int width, int row_stride, int column_stride) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[i / width * row_stride + i % width * column_stride];
}

at::Tensor only_the_input_has_strides(at::Tensor x) {
  auto y = at::empty_like(x); // <- unsafe: indexed as row-major
  gather_rows<<<1, 32>>>(x.data_ptr<float>(), y.data_ptr<float>(), x.size(1), x.stride(0), x.stride(1));
  return y;
}

// A CUDA extension as people write them, on the fixture headers.
#include <ATen/cuda/Atomic.cuh>
#include <ATen/cuda/CUDAContext.h>
#include <ATen/cuda/detail/KernelUtils.h>
#include <THC/THC.h>
#include <c10/cuda/CUDAGuard.h>
#include <caffe2/core/context_gpu.h>
#include <torch/extension.h>

template <class T>
__global__ void add_columns(at::PackedTensorAccessor32<T, 2, at::RestrictPtrTraits> x, T *sums) {
  CUDA_KERNEL_LOOP(i, x.size(0) * x.size(1)) {
    gpuAtomicAdd(sums + i % x.size(1), x[i / x.size(1)][i % x.size(1)]);
  }
}

static at::Tensor column_sums(const at::Tensor &x) {
  const at::cuda::OptionalCUDAGuard guard(device_of(x));
  at::Tensor sums = at::zeros_like(x[0], at::MemoryFormat::Contiguous);
  AT_DISPATCH_ALL_TYPES_AND2(at::kHalf, at::kBFloat16, x.scalar_type(), "column_sums", [&] {
    add_columns<<<2, 32, 0, at::cuda::getCurrentCUDAStream()>>>(
        x.packed_accessor32<scalar_t, 2, at::RestrictPtrTraits>(), sums.data_ptr<scalar_t>());
  });
  C10_CUDA_KERNEL_LAUNCH_CHECK();
  return sums;
}

int main() {
  if (!torch::cuda::is_available()) {
    std::puts("skipped: there is no GPU");
    return 77;
  }
  tmr_set_checking(true);
  for (at::ScalarType type :
       {at::kByte, at::kShort, at::kLong, at::kHalf, at::kBFloat16, at::kFloat}) {
    at::Tensor x = at::randint(5, {7, 13}, type).t();
    TORCH_CHECK(column_sums(x.cuda()).cpu().equal(x.sum(0).to(type)), "wrong sums of ", type);
  }
}

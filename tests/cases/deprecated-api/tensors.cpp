// flags: --torch 2.6
#include <torch/extension.h>

#define CHECK_CUDA(x) AT_CHECK(x.type().is_cuda(), #x " must be on the GPU") // <- safe: AT_CHECK <- safe: is_cuda

template <typename T>
void kernel(torch::PackedTensorAccessor<T, 2, torch::RestrictPtrTraits, size_t> x); // <- safe

c10::optional<at::Tensor> scale(const at::Tensor& x, at::Tensor* out, // <- safe: c10::optional
                                std::vector<at::Tensor> more) {
  AT_DISPATCH_FLOATING_TYPES(x.type(), "scale", [&] { // <- safe: gone from PyTorch 2.6
    run(x.data<scalar_t>()); // <- safe
    run(out->template data<scalar_t>()); // <- safe
    run(more[0].contiguous().data<scalar_t>()); // <- safe
    run(x.packed_accessor<scalar_t, 2>()); // <- safe
    kernel(x.packed_accessor<scalar_t, 2, torch::RestrictPtrTraits, size_t>()); // <- safe
    log(x.type());
  });
  AT_DISPATCH_ALL_TYPES_AND(at::kHalf,
                            more[1].type(), "scale", [&] {}); // <- safe
  auto order = std::get<1>(x.sort());
  run(order.data<int64_t>()); // <- safe
  run(fetch().data<float>()); // <- unsafe: not certain
  if (x.type().scalarType() == at::kHalf) return at::nullopt; // <- safe: scalarType <- safe: nullopt
  return x;
}

void spared(const at::Tensor& x, caffe2::Tensor& blob, at::Storage storage,
            std::vector<int> values, std::optional<int> optional) {
  AT_DISPATCH_FLOATING_TYPES(convert(x.type()), "job", [&] {});
  blob.data<float>();
  storage.data<float>();
  x.data();
  values.size();
  x.device().type();
  mine::c10::optional<int> other;
  log("AT_CHECK(x.type().is_cuda())"); // AT_CHECK
}

#if TORCH_VERSION_MAJOR < 2
c10::optional<int> old_releases(); // <- unsafe: version
#endif
#ifndef TORCH_WARN
#define TORCH_WARN AT_WARN
#endif
DEFINE_OLD_NAME(PackedTensorAccessor, Generic);

#include <torch/extension.h>

__global__ void clear(float *values) { values[threadIdx.x] = 0; }

static void launch(float *values) { clear<<<1, 32>>>(values); }

void unguarded(int64_t turns, at::Tensor x) {
  clear<<<1, 32>>>(x.data_ptr<float>()); // <- unsafe: runs on the current device
}

void through_a_launcher(at::Tensor x) {
  launch(x.data_ptr<float>()); // <- unsafe: `launch`
}

void guarded(at::Tensor x) {
  const c10::cuda::CUDAGuard scope(x.device());
  clear<<<1, 32>>>(x.data_ptr<float>());
}

static void inner(at::Tensor x) { clear<<<1, 32>>>(x.data_ptr<float>()); }

#define ON_DEVICE_OF(t) const at::cuda::OptionalCUDAGuard scope(device_of(t))
void guarded_by_its_caller(at::Tensor x) {
  ON_DEVICE_OF(x);
  inner(x);
}

void never_bound(at::Tensor x) { clear<<<1, 32>>>(x.data_ptr<float>()); }

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("unguarded", &unguarded);
  m.def("through_a_launcher", &through_a_launcher);
  m.def("guarded", &guarded);
  m.def("guarded_by_its_caller", &guarded_by_its_caller);
}

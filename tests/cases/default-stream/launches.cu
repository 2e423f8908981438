#include <torch/extension.h>

__global__ void clear(float *values) { values[threadIdx.x] = 0; }

#define CLEAR(values) clear<<<1, 32>>>(values) // <- unsafe

void launches(at::Tensor x, cudaStream_t stream) {
  float *values = x.data_ptr<float>();
  clear<<<dim3(1, 1), 32>>>(values); // <- unsafe: default stream
  clear<<<1, 32, 128>>>(values);     // <- unsafe
  clear<<<1, 32, 0, 0>>>(values);    // <- unsafe
  clear<<<1, 32, 0, stream>>>(values);
  clear<<<CONFIGURATION(x)>>>(values);
  CLEAR(values);
  puts("clear<<<1, 32>>>(values)");
}

void never_bound(float *values) { clear<<<1, 32>>>(values); }

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("launches", &launches); }

#include <ATen/ATen.h>

__device__ float largest(float value) {
  if (value == FLT_MAX) return -FLT_MAX; // <- safe: the header
  return __any(value > 0) ? max(value, __shfl_xor(value, 1, 32)) : 0; // <- unsafe: sm_70 <- unsafe
}

void order(float *values, int n) {
  thrust::sort(thrust::device, values, values + n); // <- safe <- safe
  fill<<<1, 1, 0, at::cuda::getCurrentCUDAStream()>>>(values); // <- safe
  cudaThreadSynchronize(); // <- safe: CUDA 13
  cudaUnbindTexture(image); // <- none
}

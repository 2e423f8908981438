#include "limits.h"
#include <c10/cuda/CUDAStream.h>
#include <thrust/sort.h>

__device__ int __ballot(int vote) { return __ballot_sync(__activemask(), vote); }

void order(float *values, int n) {
  values[0] = FLT_MAX;
  thrust::sort(values, values + n);
  fill<<<1, 1, 0, at::cuda::getCurrentCUDAStream()>>>(values);
}

__device__ int votes(int x) { return __ballot(x); }

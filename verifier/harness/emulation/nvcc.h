// What nvcc defines for device code, on the GPU that cudaDeviceProp describes. Without these, a
// kernel would take the arm that is meant for the host, which often does nothing.
#pragma once

// The runtime's own headers must not take this for the real nvcc.
#include "cuda_runtime.h"

#include <ATen/cuda/Atomic.cuh>

#define __CUDA_ARCH__ 800
#define __CUDACC__ 1
#define __NVCC__ 1
#define __CUDACC_VER_MAJOR__ (CUDA_VERSION / 1000)
#define __CUDACC_VER_MINOR__ 0
#define __CUDACC_EXTENDED_LAMBDA__ 1
#define __CUDACC_RELAXED_CONSTEXPR__ 1

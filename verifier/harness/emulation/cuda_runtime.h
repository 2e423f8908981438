// Enough of CUDA to run kernels on the CPU. `verify` rewrites each launch into a use of
// tmv::Launch, and the runner plays a block's threads one at a time.
#pragma once

#include "device_functions.h"

#include <cstdlib>

#define CUDA_VERSION 12000
#define CUDART_VERSION CUDA_VERSION
#define CUDART_INF_F INFINITY
#define CUDART_NAN_F NAN
#define CUDART_PI M_PI
#define CUDART_PI_F 3.141592654F

enum cudaError { cudaSuccess = 0, cudaErrorInvalidConfiguration = 9 };
using cudaError_t = cudaError;
using cudaStream_t = struct CUstream_st *;
enum cudaMemcpyKind {
  cudaMemcpyHostToHost,
  cudaMemcpyHostToDevice,
  cudaMemcpyDeviceToHost,
  cudaMemcpyDeviceToDevice,
  cudaMemcpyDefault,
};
enum cudaFuncAttribute {
  cudaFuncAttributeMaxDynamicSharedMemorySize,
  cudaFuncAttributePreferredSharedMemoryCarveout,
};
enum cudaDeviceAttr {
  cudaDevAttrComputeCapabilityMajor,
  cudaDevAttrComputeCapabilityMinor,
  cudaDevAttrWarpSize,
  cudaDevAttrMultiProcessorCount,
  cudaDevAttrMaxThreadsPerBlock,
  cudaDevAttrMaxThreadsPerMultiProcessor,
  cudaDevAttrMaxSharedMemoryPerBlock,
  cudaDevAttrMaxSharedMemoryPerBlockOptin,
};

struct cudaDeviceProp {
  char name[256] = "CPU emulation";
  int major = 8, minor = 0, warpSize = 32, multiProcessorCount = 2;
  int maxThreadsPerBlock = 1024, maxThreadsPerMultiProcessor = 2048;
  int maxThreadsDim[3] = {1024, 1024, 64}, maxGridSize[3] = {2147483647, 65535, 65535};
  size_t sharedMemPerBlock = 48 << 10, sharedMemPerBlockOptin = tmv::shared_bytes;
};

inline cudaError_t cudaPeekAtLastError() { return static_cast<cudaError_t>(tmv::launch_error); }
inline cudaError_t cudaGetLastError() {
  return static_cast<cudaError_t>(std::exchange(tmv::launch_error, 0));
}
inline const char *cudaGetErrorString(cudaError_t error) {
  return error ? "invalid configuration argument" : "no error";
}
inline const char *cudaGetErrorName(cudaError_t error) {
  return error ? "cudaErrorInvalidConfiguration" : "cudaSuccess";
}
inline cudaError_t cudaDeviceSynchronize() { return cudaSuccess; }
inline cudaError_t cudaStreamSynchronize(cudaStream_t) { return cudaSuccess; }
inline cudaError_t cudaSetDevice(int) { return cudaSuccess; }
inline cudaError_t cudaGetDevice(int *index) { return *index = 0, cudaSuccess; }
inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int) {
  return *properties = {}, cudaSuccess;
}
inline cudaError_t cudaGetDeviceCount(int *count) { return *count = 1, cudaSuccess; }
inline cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int) {
  cudaDeviceProp gpu;
  const int values[] = {gpu.major,
                        gpu.minor,
                        gpu.warpSize,
                        gpu.multiProcessorCount,
                        gpu.maxThreadsPerBlock,
                        gpu.maxThreadsPerMultiProcessor,
                        static_cast<int>(gpu.sharedMemPerBlock),
                        static_cast<int>(gpu.sharedMemPerBlockOptin)};
  return *value = values[attribute], cudaSuccess;
}
template <class Kernel>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, Kernel, int, size_t) {
  return *blocks = 1, cudaSuccess;
}
template <class Kernel> cudaError_t cudaFuncSetAttribute(Kernel, cudaFuncAttribute, int) {
  return cudaSuccess;
}
template <class T> cudaError_t cudaMalloc(T **memory, size_t bytes) {
  return *memory = static_cast<T *>(std::malloc(bytes)), cudaSuccess;
}
inline cudaError_t cudaFree(void *memory) { return std::free(memory), cudaSuccess; }
inline cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind,
                                   cudaStream_t = nullptr) {
  return std::memmove(to, from, bytes), cudaSuccess;
}
inline cudaError_t cudaMemsetAsync(void *to, int byte, size_t bytes, cudaStream_t = nullptr) {
  return std::memset(to, byte, bytes), cudaSuccess;
}
template <class T>
cudaError_t cudaMemcpyToSymbol(T &symbol, const void *from, size_t bytes, size_t offset = 0,
                               cudaMemcpyKind kind = cudaMemcpyDefault) {
  return cudaMemcpyAsync(reinterpret_cast<char *>(&symbol) + offset, from, bytes, kind);
}
#define cudaMemcpy cudaMemcpyAsync
#define cudaMemset cudaMemsetAsync

namespace tmv {

// What stood between <<< and >>>.
struct Launch {
  dim3 grid, block;
  size_t shared;
  Launch(dim3 blocks, dim3 threads, size_t bytes = 0, cudaStream_t = nullptr)
      : grid(blocks), block(threads), shared(bytes) {}

  template <class Kernel> friend auto operator|(Kernel kernel, Launch launch) {
    return [launch, kernel](auto... arguments) {
      auto thread = [&] { kernel(arguments...); };
      run_grid(
          launch.grid, launch.block, launch.shared,
          [](void *run) { (*static_cast<decltype(thread) *>(run))(); }, &thread);
    };
  }
};

// What an `extern __shared__` array becomes a pointer to.
struct SharedMemory {
  template <class T> operator T *() const { return static_cast<T *>(shared_memory()); }
};

static const bool has_gpu = (pretend_gpu(), true);

} // namespace tmv

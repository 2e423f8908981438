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

enum cudaError {
  cudaSuccess = 0,
  cudaErrorInvalidValue = 1,
  cudaErrorInvalidConfiguration = 9,
  cudaErrorUnknown = 999,
};
using cudaError_t = cudaError;
using cudaStream_t = struct CUstream_st *;
using cudaEvent_t = struct CUevent_st *;
constexpr unsigned cudaStreamNonBlocking = 1, cudaEventDisableTiming = 2;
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

// All work is done by the time that its call returns, so these have nothing to do.
#define TMV_NOTHING(name)                                                                          \
  template <class... Arguments> cudaError_t name(Arguments &&...) { return cudaSuccess; }
TMV_NOTHING(cudaDeviceSynchronize)
TMV_NOTHING(cudaThreadSynchronize)
TMV_NOTHING(cudaSetDevice)
TMV_NOTHING(cudaFuncSetAttribute)
TMV_NOTHING(cudaStreamCreate)
TMV_NOTHING(cudaStreamCreateWithFlags)
TMV_NOTHING(cudaStreamDestroy)
TMV_NOTHING(cudaStreamSynchronize)
TMV_NOTHING(cudaStreamWaitEvent)
TMV_NOTHING(cudaEventCreate)
TMV_NOTHING(cudaEventCreateWithFlags)
TMV_NOTHING(cudaEventDestroy)
TMV_NOTHING(cudaEventRecord)
TMV_NOTHING(cudaEventSynchronize)

inline cudaError_t cudaEventElapsedTime(float *time, cudaEvent_t, cudaEvent_t) {
  return *time = 0, cudaSuccess;
}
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
template <class T>
cudaError_t cudaMemcpyFromSymbol(void *to, const T &symbol, size_t bytes, size_t offset = 0,
                                 cudaMemcpyKind kind = cudaMemcpyDefault) {
  return cudaMemcpyAsync(to, reinterpret_cast<const char *>(&symbol) + offset, bytes, kind);
}
#define cudaMallocHost cudaMalloc
#define cudaMallocManaged cudaMalloc
#define cudaFreeHost cudaFree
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

// What `(void *)kernel` becomes: it notes how to call the kernel with an array of arguments.
struct AddressOf {
  template <class... Parameters, size_t... i>
  static void call(void (*kernel)(Parameters...), void **arguments, std::index_sequence<i...>) {
    kernel(*static_cast<Parameters *>(arguments[i])...);
  }
  template <class... Parameters> void *operator*(void (*kernel)(Parameters...)) const {
    void *address = reinterpret_cast<void *>(kernel);
    caller_of(address) = [](const void *untyped, void **arguments) {
      call(reinterpret_cast<void (*)(Parameters...)>(const_cast<void *>(untyped)), arguments,
           std::index_sequence_for<Parameters...>());
    };
    return address;
  }
};

// What an `extern __shared__` array becomes a pointer to.
struct SharedMemory {
  template <class T> operator T *() const { return static_cast<T *>(shared_memory()); }
};

static const bool has_gpu = (pretend_gpu(), true);

} // namespace tmv

inline cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                                    size_t shared = 0, cudaStream_t = nullptr) {
  tmv::Caller call = tmv::caller_of(kernel);
  if (!call) tmv::lacks("it launches a kernel whose parameters are not known");
  (call | tmv::Launch(grid, block, shared))(kernel, arguments);
  return cudaPeekAtLastError();
}

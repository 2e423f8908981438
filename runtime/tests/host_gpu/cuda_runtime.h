// One pretend GPU whose memory is the host's, where the sanitizers can watch the kernels.
#pragma once

#include <cstdlib>
#include <cstring>

#define __device__

enum cudaError_t { cudaSuccess, cudaErrorInvalidValue, cudaErrorMemoryAllocation };
enum cudaMemcpyKind { cudaMemcpyDefault };

inline const char *cudaGetErrorString(cudaError_t) { return "an emulated call failed"; }
inline cudaError_t cudaGetLastError() { return cudaSuccess; }
inline cudaError_t cudaDeviceSynchronize() { return cudaSuccess; }
inline cudaError_t cudaGetDeviceCount(int *count) { return *count = 1, cudaSuccess; }
inline cudaError_t cudaGetDevice(int *index) { return *index = 0, cudaSuccess; }
inline cudaError_t cudaSetDevice(int index) { return index ? cudaErrorInvalidValue : cudaSuccess; }
inline cudaError_t cudaFree(void *memory) { return free(memory), cudaSuccess; }
inline cudaError_t cudaMalloc(void **memory, size_t bytes) {
  return posix_memalign(memory, 256, bytes) ? cudaErrorMemoryAllocation : cudaSuccess;
}
inline cudaError_t cudaMemset(void *to, int byte, size_t bytes) {
  return memset(to, byte, bytes), cudaSuccess;
}
inline cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, cudaMemcpyKind) {
  return memcpy(to, from, bytes), cudaSuccess;
}

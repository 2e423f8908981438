// GPUs and their memory.
#include "device.cuh"

namespace tmr_cuda {
namespace {

bool open_device(int *gpu, TmrError *err) {
  int count = 0;
  cudaError_t status = cudaGetDeviceCount(&count);
  if (!check(status, "looking for a GPU", err))
    return TMR_FAIL(err, TMR_ERROR_DEVICE, "there is no GPU; CUDA says: %s",
                    cudaGetErrorString(status));
  if (*gpu >= count)
    return TMR_FAIL(err, TMR_ERROR_DEVICE, "there is no GPU %d: CUDA sees %d", *gpu, count);
  return *gpu >= 0 || check(cudaGetDevice(gpu), "asking for the current GPU", err);
}

void *allocate(int gpu, size_t bytes, TmrError *err) {
  void *memory = nullptr;
  return on_gpu(gpu, "allocating", err, [&] { return cudaMalloc(&memory, bytes); }) ? memory
                                                                                    : nullptr;
}

// A release cannot fail. Whatever breaks cudaFree is sticky, so the next call reports it.
void release(int gpu, void *memory) {
  TmrError reported_later;
  on_gpu(gpu, "freeing", &reported_later, [&] { return cudaFree(memory); });
}

bool set_bytes(int gpu, void *to, uint8_t byte, size_t bytes, TmrError *err) {
  return on_gpu(gpu, "filling memory", err, [&] { return cudaMemset(to, byte, bytes); });
}

bool transfer(int gpu, void *to, const void *from, size_t bytes, TmrError *err) {
  return on_gpu(gpu, "copying memory", err,
                [&] { return cudaMemcpy(to, from, bytes, cudaMemcpyDefault); });
}

} // namespace
} // namespace tmr_cuda

using namespace tmr_cuda;

const TmrBackend tmr_backend_cuda = {open_device, allocate, release, set_bytes, transfer,
                                     copy,        map,      reduce,  scan,      matmul,
                                     sort,        gather,   nonzero};

int tmr_cuda_device_count(void) {
  int count = 0;
  TmrError no_gpu;
  return check(cudaGetDeviceCount(&count), "looking for a GPU", &no_gpu) ? count : 0;
}

bool tmr_cuda_select(int index, int *previous, TmrError *err) {
  return (!previous || check(cudaGetDevice(previous), "asking for the current GPU", err)) &&
         check(cudaSetDevice(index), "selecting a GPU", err);
}

bool tmr_cuda_synchronize(TmrError *err) {
  return check(cudaDeviceSynchronize(), "waiting for the GPU", err);
}

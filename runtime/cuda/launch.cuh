// How kernels run. A kernel is a struct with a type `Shared`, for its shared memory, and a method
// run(Block, Shared &) made of phases: calls to Block::each_thread, with a barrier after each.
// Nothing else of CUDA's execution model is used, so the tests can run the same kernels on the
// host by replacing this one file.
#pragma once

#include "device.cuh"

namespace tmr_cuda {

struct Block {
  int64_t index;

  template <class Phase> __device__ void each_thread(Phase phase) const {
    phase(static_cast<int>(threadIdx.x));
    __syncthreads();
  }
};

template <class Kernel>
__global__ __launch_bounds__(THREADS) void run_blocks(const __grid_constant__ Kernel kernel,
                                                      int64_t blocks) {
  extern __shared__ uint4 shared[];
  for (int64_t index = blockIdx.x; index < blocks; index += gridDim.x)
    kernel.run(Block{index}, *reinterpret_cast<typename Kernel::Shared *>(shared));
}

// A block gets an array of `shared_count` of its Shared, of 48 KiB at most.
template <class Kernel>
bool launch(int gpu, const Kernel &kernel, int64_t blocks, TmrError *err,
            int64_t shared_count = 1) {
  size_t shared_bytes = shared_count * sizeof(typename Kernel::Shared);
  return on_gpu(gpu, "launching a kernel", err, [&] {
    run_blocks<<<static_cast<unsigned>(smaller(blocks, INT32_MAX)), THREADS, shared_bytes>>>(
        kernel, blocks);
    return cudaGetLastError();
  });
}

} // namespace tmr_cuda

// Runs the CUDA kernels on the host, in place of cuda/launch.cuh. Each phase visits the threads in
// a new order and shared memory starts as garbage, so a missing barrier gives wrong results.
#pragma once

#include "device.cuh"

namespace tmr_cuda {

struct Block {
  int64_t index;

  template <class Phase> void each_thread(Phase phase) const {
    static unsigned odd_step = 1;
    odd_step += 86;
    for (unsigned i = 1; i <= THREADS; i++) phase(static_cast<int>(i * odd_step % THREADS));
  }
};

template <class Kernel> bool launch(int, const Kernel &kernel, int64_t blocks, TmrError *err) {
  typename Kernel::Shared shared;
  for (int64_t index = blocks - 1; index >= 0; index--) {
    memset(&shared, 0xEE, sizeof shared);
    kernel.run(Block{index}, shared);
  }
  return check(blocks > 0 ? cudaSuccess : cudaErrorInvalidValue, "launching a kernel", err);
}

} // namespace tmr_cuda

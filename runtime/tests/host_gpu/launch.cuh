// Runs the CUDA kernels on the host, in place of cuda/launch.cuh. Each phase visits the threads in
// a new order and shared memory starts as garbage, so a missing barrier gives wrong results.
#pragma once

#include "device.cuh"

#include <vector>

namespace tmr_cuda {

struct Block {
  int64_t index;

  template <class Phase> void each_thread(Phase phase) const {
    static unsigned odd_step = 1;
    odd_step += 86;
    for (unsigned i = 1; i <= THREADS; i++) phase(static_cast<int>(i * odd_step % THREADS));
  }
};

template <class Kernel>
bool launch(int, const Kernel &kernel, int64_t blocks, TmrError *err, int64_t shared_count = 1) {
  std::vector<typename Kernel::Shared> shared(shared_count);
  size_t shared_bytes = shared.size() * sizeof shared[0];
  for (int64_t index = blocks - 1; index >= 0; index--) {
    memset(shared.data(), 0xEE, shared_bytes);
    kernel.run(Block{index}, shared[0]);
  }
  bool valid = blocks > 0 && shared_bytes <= 48 << 10;
  return check(valid ? cudaSuccess : cudaErrorInvalidValue, "launching a kernel", err);
}

} // namespace tmr_cuda

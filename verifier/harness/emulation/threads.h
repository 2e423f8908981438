// What emulated kernels ask of the runner.
#pragma once

#include <cstddef>
#include <cstdint>

struct uint3 {
  unsigned x, y, z;
};
struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1)
      : x(width), y(height), z(depth) {}
};

extern uint3 threadIdx, blockIdx;
extern dim3 blockDim, gridDim;
constexpr int warpSize = 32;

namespace tmv {

constexpr size_t shared_bytes = 256 << 10;
extern int launch_error;

// What the lanes of a warp brought when they met.
struct Meeting {
  unsigned lanes; // a mask
  uint64_t values[warpSize];
};

void pretend_gpu();
void run_grid(dim3 grid, dim3 threads, size_t shared, void (*thread)(void *), void *context);
int meet_block(bool vote); // Returns how many threads voted.
const Meeting &meet_warp(uint64_t value);
int lane();
void *shared_memory();

using Caller = void (*)(const void *kernel, void **arguments);
Caller &caller_of(const void *kernel); // null at first

} // namespace tmv

// Plays a kernel's threads on the CPU. A thread gets a stack of its own only if it has to wait.
// This is a part of the runner, and defines what emulation/threads.h declares.
#pragma once

#include "coverage.h"
#include "emulation/threads.h"

#include <cstring>
#include <dlfcn.h>
#include <map>
#include <sys/mman.h>
#include <tmr/tmr.h>
#include <ucontext.h>

uint3 threadIdx, blockIdx;
dim3 blockDim, gridDim;

namespace tmv {
namespace {

constexpr unsigned most_threads = 1024, most_rows_of_blocks = 65535;
constexpr size_t stack_bytes = 256 << 10, guard_bytes = 64 << 10, stack_bytes_poisoned = 1 << 10;
constexpr int blocks_per_wait = 30; // what changing stacks costs
constexpr int invalid_configuration = 9;

enum class State { unstarted, ready, at_warp, at_block, done };

struct Block {
  void (*thread)(void *);
  void *context;
  unsigned count, current;
  int stacks_used, votes, last_votes;
  State states[most_threads];
  ucontext_t scheduler, threads[most_threads];
  uint64_t brought[most_threads];
  Meeting meetings[most_threads / warpSize];
  char *stacks[most_threads];
  alignas(64) char shared[shared_bytes];

  void become(unsigned index) {
    current = index;
    threadIdx = {index % blockDim.x, index / blockDim.x % blockDim.y,
                 index / blockDim.x / blockDim.y};
  }

  void wait(State state) {
    states[current] = state;
    if (wire) wire->blocks += blocks_per_wait;
    swapcontext(&threads[current], &scheduler);
  }

  char *next_stack() {
    char *&stack = stacks[stacks_used++];
    if (stack) return stack;
    stack = static_cast<char *>(
        mmap(nullptr, stack_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    mprotect(stack, guard_bytes, PROT_NONE);
    return stack;
  }

  // Runs threads on one stack until one of them waits.
  static void run_threads();

  void resume(unsigned index) {
    become(index);
    if (states[index] == State::unstarted) {
      getcontext(&threads[index]);
      threads[index].uc_stack = {next_stack(), 0, stack_bytes};
      threads[index].uc_link = &scheduler;
      makecontext(&threads[index], run_threads, 0);
    }
    swapcontext(&scheduler, &threads[index]);
  }

  bool release(unsigned first, unsigned end, State waiting) {
    bool any = false;
    for (unsigned i = first; i < end; i++)
      if (states[i] == waiting) states[i] = State::ready, any = true;
    return any;
  }

  // Warps run in turn, each until all of its lanes are done or wait for the block.
  void run() {
    std::memset(states, 0, count * sizeof *states);
    stacks_used = 0;
    do {
      last_votes = votes;
      votes = 0;
      for (unsigned first = 0; first < count; first += warpSize) {
        unsigned end = first + warpSize < count ? first + warpSize : count;
        do {
          for (unsigned i = first; i < end; i++)
            if (states[i] <= State::ready) resume(i);
          meetings[first / warpSize].lanes = 0;
          for (unsigned i = first; i < end; i++) {
            meetings[first / warpSize].lanes |= static_cast<unsigned>(states[i] == State::at_warp)
                                                << i % warpSize;
            meetings[first / warpSize].values[i % warpSize] = brought[i];
          }
        } while (release(first, end, State::at_warp));
      }
    } while (release(0, count, State::at_block));
  }
};

Block block;
bool emulates;   // the code has kernels
bool pretending; // in this call, there is a GPU

// What a thread reads of a variable that it never set must not depend on earlier calls.
void poison_stack() {
  char frames[stack_bytes_poisoned];
  if (wire) std::memset(frames, wire->poison, sizeof frames);
}

void Block::run_threads() {
  for (;; block.become(block.current + 1)) {
    block.states[block.current] = State::ready;
    poison_stack();
    block.thread(block.context);
    block.states[block.current] = State::done;
    if (block.current + 1 == block.count || block.states[block.current + 1] != State::unstarted)
      return;
  }
}

template <class Function> Function real(Function, const char *name) {
  return reinterpret_cast<Function>(dlsym(RTLD_NEXT, name));
}

} // namespace

int launch_error;

void pretend_gpu() { tmr_set_pretend_gpu(pretending = emulates = true); }

void run_grid(dim3 grid, dim3 threads, size_t shared, void (*thread)(void *), void *context) {
  uint64_t count = static_cast<uint64_t>(threads.x) * threads.y * threads.z;
  if (!count || count > most_threads || !grid.x || !grid.y || !grid.z || grid.x > INT32_MAX ||
      grid.y > most_rows_of_blocks || grid.z > most_rows_of_blocks) {
    launch_error = invalid_configuration;
    return;
  }
  if (wire) std::memset(block.shared, wire->poison, shared < shared_bytes ? shared : shared_bytes);
  gridDim = grid;
  blockDim = threads;
  block.thread = thread;
  block.context = context;
  block.count = static_cast<unsigned>(count);
  for (blockIdx.z = 0; blockIdx.z < grid.z; blockIdx.z++)
    for (blockIdx.y = 0; blockIdx.y < grid.y; blockIdx.y++)
      for (blockIdx.x = 0; blockIdx.x < grid.x; blockIdx.x++) block.run();
}

int meet_block(bool vote) {
  block.votes += vote;
  block.wait(State::at_block);
  return block.last_votes;
}

const Meeting &meet_warp(uint64_t value) {
  block.brought[block.current] = value;
  block.wait(State::at_warp);
  return block.meetings[block.current / warpSize];
}

int lane() { return static_cast<int>(block.current % warpSize); }
void *shared_memory() { return block.shared; }

Caller &caller_of(const void *kernel) {
  static std::map<const void *, Caller> callers;
  return callers[kernel];
}

} // namespace tmv

// These stand in front of the runtime's own, which ask for a real GPU.
extern "C" int tmr_cuda_device_count() {
  return tmv::pretending ? 1 : tmv::real(tmr_cuda_device_count, __func__)();
}
extern "C" bool tmr_cuda_select(int index, int *previous, TmrError *err) {
  if (tmv::pretending && previous) *previous = 0;
  return tmv::pretending || tmv::real(tmr_cuda_select, __func__)(index, previous, err);
}
extern "C" bool tmr_cuda_synchronize(TmrError *err) {
  return tmv::pretending || tmv::real(tmr_cuda_synchronize, __func__)(err);
}

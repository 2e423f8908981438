// Blocks and grids as groups. A grid cannot be synchronised, since its blocks run in turn.
#pragma once

#include "cuda_runtime.h"

namespace cooperative_groups {

struct thread_block {
  void sync() const { __syncthreads(); }
  dim3 group_index() const { return {blockIdx.x, blockIdx.y, blockIdx.z}; }
  dim3 thread_index() const { return {threadIdx.x, threadIdx.y, threadIdx.z}; }
  dim3 group_dim() const { return blockDim; }
  unsigned thread_rank() const {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  }
  unsigned size() const { return blockDim.x * blockDim.y * blockDim.z; }
};

template <unsigned width> struct thread_block_tile {
  static_assert(width <= warpSize);
  void sync() const { __syncwarp(); }
  static constexpr unsigned size() { return width; }
  unsigned thread_rank() const { return tmv::lane() % width; }
  unsigned meta_group_rank() const { return thread_block().thread_rank() / width; }
  unsigned meta_group_size() const { return (thread_block().size() + width - 1) / width; }
  template <class T> T shfl(T value, int lane) const { return __shfl(value, lane, width); }
  template <class T> T shfl_up(T value, int by) const { return __shfl_up(value, by, width); }
  template <class T> T shfl_down(T value, int by) const { return __shfl_down(value, by, width); }
  template <class T> T shfl_xor(T value, int by) const { return __shfl_xor(value, by, width); }
  unsigned ballot(int vote) const {
    unsigned first = tmv::lane() / width * width;
    return __ballot_sync(~0U >> (warpSize - width) << first, vote) >> first;
  }
  int any(int vote) const { return ballot(vote) != 0; }
  int all(int vote) const { return ballot(!vote) == 0; }
};

struct grid_group {
  size_t thread_rank() const {
    size_t block =
        (static_cast<size_t>(blockIdx.z) * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    return block * thread_block().size() + thread_block().thread_rank();
  }
};

inline thread_block this_thread_block() { return {}; }
inline grid_group this_grid() { return {}; }
template <unsigned width> thread_block_tile<width> tiled_partition(const thread_block &) {
  return {};
}
template <class Group> void sync(const Group &group) { group.sync(); }

} // namespace cooperative_groups

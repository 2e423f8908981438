// The algorithms over a whole array that CUB provides. The tests replace this file too.
#pragma once

#include "device.cuh"

#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_scan.cuh>

namespace tmr_cuda {

// CUB is called twice: first to learn how much memory it needs.
template <class Call> bool with_scratch(int gpu, const char *doing, TmrError *err, Call call) {
  size_t bytes = 0;
  if (!on_gpu(gpu, doing, err, [&] { return call(nullptr, bytes); })) return false;
  Buffer<char> scratch(gpu, static_cast<int64_t>(bytes) + 1, err);
  return scratch.data && on_gpu(gpu, doing, err, [&] { return call(scratch.data, bytes); });
}

template <class T, class Less>
bool sort_array(int gpu, T *items, int64_t count, Less less, TmrError *err) {
  return with_scratch(gpu, "sorting", err, [&](void *scratch, size_t &bytes) {
    return cub::DeviceMergeSort::SortKeys(scratch, bytes, items, count, less);
  });
}

// Adds to each item all those before it.
inline bool accumulate_array(int gpu, int64_t *items, int64_t count, TmrError *err) {
  return with_scratch(gpu, "counting", err, [&](void *scratch, size_t &bytes) {
    return cub::DeviceScan::InclusiveSum(scratch, bytes, items, items, count);
  });
}

} // namespace tmr_cuda

// The standard library's algorithms, in place of CUB's in cuda/primitives.cuh.
#pragma once

#include "device.cuh"

#include <algorithm>
#include <numeric>

namespace tmr_cuda {

template <class T, class Less>
bool sort_array(int, T *items, int64_t count, Less less, TmrError *) {
  std::sort(items, items + count, less);
  return true;
}

inline bool accumulate_array(int, int64_t *items, int64_t count, TmrError *) {
  std::partial_sum(items, items + count, items);
  return true;
}

} // namespace tmr_cuda

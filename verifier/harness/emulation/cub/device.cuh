// CUB's scans, sums, sorts and selections over a whole array. A call with no scratch memory only
// asks how much is needed.
#pragma once

#include "../thrust.h"

namespace tmv {
template <class Work> cudaError_t with_scratch(void *scratch, size_t &bytes, Work work) {
  if (scratch)
    work();
  else
    bytes = 1;
  return cudaSuccess;
}

// Only the bits from `low` to `high` of an integer count, with its sign bit flipped.
template <class Key> auto radix_of(Key key, int low, int high) {
  if constexpr (std::is_integral_v<Key>)
    return (static_cast<uint64_t>(key) ^ uint64_t(std::is_signed_v<Key>) << (8 * sizeof key - 1))
               << (64 - high) >>
           (64 - high) >> low;
  else
    return key;
}
} // namespace tmv

namespace cub {

struct DeviceScan {
  template <class In, class Out, class... Stream>
  static cudaError_t InclusiveSum(void *scratch, size_t &bytes, In in, Out out, int64_t count,
                                  Stream...) {
    return tmv::with_scratch(scratch, bytes, [&] { std::inclusive_scan(in, in + count, out); });
  }
  template <class In, class Out, class... Stream>
  static cudaError_t ExclusiveSum(void *scratch, size_t &bytes, In in, Out out, int64_t count,
                                  Stream...) {
    return tmv::with_scratch(scratch, bytes, [&] { tmv::exclusive_scan(in, in + count, out); });
  }
};

struct DeviceReduce {
  template <class In, class Out, class... Stream>
  static cudaError_t Sum(void *scratch, size_t &bytes, In in, Out *out, int64_t count, Stream...) {
    return tmv::with_scratch(scratch, bytes,
                             [&] { *out = std::accumulate(in, in + count, Out()); });
  }
};

struct DeviceSelect {
  template <class In, class Flags, class Out, class Count, class... Stream>
  static cudaError_t Flagged(void *scratch, size_t &bytes, In in, Flags flags, Out out,
                             Count *selected, int64_t count, Stream...) {
    return tmv::with_scratch(scratch, bytes, [&] {
      *selected = 0;
      for (int64_t i = 0; i < count; i++)
        if (flags[i]) out[(*selected)++] = in[i];
    });
  }
};

struct DeviceRadixSort {
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is an operator.
#define TMV_SORT_PAIRS(name, op)                                                                   \
  template <class Key, class Value, class... Stream>                                               \
  static cudaError_t name(void *scratch, size_t &bytes, const Key *keys_in, Key *keys,             \
                          const Value *values_in, Value *values, int64_t count, int low = 0,       \
                          int high = 8 * sizeof(Key), Stream...) {                                 \
    return tmv::with_scratch(scratch, bytes, [&] {                                                 \
      std::copy_n(values_in, count, values);                                                       \
      tmv::sort_by_key(keys, std::copy_n(keys_in, count, keys), values, [&](Key a, Key b) {        \
        return tmv::radix_of(a, low, high) op tmv::radix_of(b, low, high);                         \
      });                                                                                          \
    });                                                                                            \
  }
  // NOLINTEND(bugprone-macro-parentheses)
  TMV_SORT_PAIRS(SortPairs, <)
  TMV_SORT_PAIRS(SortPairsDescending, >)
};

} // namespace cub

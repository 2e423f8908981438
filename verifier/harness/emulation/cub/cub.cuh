// CUB's reductions, scans, loads and stores within a block or a warp. It stands for all of CUB's headers.
#pragma once

#include "../cuda_runtime.h"

#define CUB_VERSION 200000

namespace tmv {
inline int rank_in_block() {
  return static_cast<int>((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x);
}

// Each of a group's threads brings a value, and gets the fold of the first `count`, if there are any.
template <class T, class Op>
T fold(T *values, int rank, T value, int count, Op op, void (*meet)()) {
  values[rank] = value;
  meet();
  for (int i = 0; i < count; i++) value = i ? static_cast<T>(op(value, values[i])) : values[0];
  meet();
  return value;
}

// Like CUB's, it needs no constructor, so that it can stand in a union.
template <class T, int count> struct Scratch {
  alignas(T) char bytes[count * sizeof(T)];
  T *values() { return reinterpret_cast<T *>(bytes); }
};
} // namespace tmv

namespace cub {

struct Sum {
  template <class T> T operator()(const T &a, const T &b) const { return a + b; }
};
struct Max {
  template <class T> T operator()(const T &a, const T &b) const { return b > a ? b : a; }
};
struct Min {
  template <class T> T operator()(const T &a, const T &b) const { return b < a ? b : a; }
};
template <class Key, class Value> struct KeyValuePair {
  Key key;
  Value value;
};
struct ArgMax {
  template <class T> T operator()(const T &a, const T &b) const {
    return b.value > a.value || (b.value == a.value && b.key < a.key) ? b : a;
  }
};

// These differ only in speed.
enum Algorithm {
  BLOCK_REDUCE_RAKING,
  BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY,
  BLOCK_REDUCE_WARP_REDUCTIONS,
  BLOCK_SCAN_RAKING,
  BLOCK_SCAN_WARP_SCANS,
  BLOCK_LOAD_DIRECT,
  BLOCK_LOAD_VECTORIZE,
  BLOCK_LOAD_TRANSPOSE,
  BLOCK_LOAD_WARP_TRANSPOSE,
  BLOCK_STORE_DIRECT,
  BLOCK_STORE_VECTORIZE,
  BLOCK_STORE_TRANSPOSE,
  BLOCK_STORE_WARP_TRANSPOSE,
};

template <class T, int x, Algorithm = BLOCK_REDUCE_RAKING, int y = 1, int z = 1> struct BlockReduce {
  using TempStorage = tmv::Scratch<T, x * y * z>;
  explicit BlockReduce(TempStorage &storage) : values(storage.values()) {}

  // Only the first thread's result is defined.
  template <class Op> T Reduce(T value, Op op, int count = x * y * z) {
    int rank = tmv::rank_in_block(), threads = static_cast<int>(blockDim.x * blockDim.y * blockDim.z);
    return tmv::fold(values, rank, value, rank ? 0 : min(count, threads), op, __syncthreads);
  }
  T Sum(T value, int count = x * y * z) { return Reduce(value, cub::Sum(), count); }
  T *values;
};

template <class T, int width = warpSize> struct WarpReduce {
  using TempStorage = tmv::Scratch<T, width>;
  explicit WarpReduce(TempStorage &) {}

  template <class Op> T Reduce(T value, Op op, int count = width) {
    int rank = tmv::lane() % width;
    for (int by = 1; by < width; by *= 2) {
      T other = __shfl_down(value, by, width);
      if (rank + by < count) value = op(value, other);
    }
    return value;
  }
  T Sum(T value, int count = width) { return Reduce(value, cub::Sum(), count); }
};

template <class T, int x, Algorithm = BLOCK_SCAN_RAKING, int y = 1, int z = 1> struct BlockScan {
  using TempStorage = tmv::Scratch<T, x * y * z>;
  explicit BlockScan(TempStorage &storage) : values(storage.values()) {}

  template <class Op> void InclusiveScan(T value, T &result, Op op) {
    int rank = tmv::rank_in_block();
    values[rank] = value;
    __syncthreads();
    if (rank) values[rank] = op(values[rank - 1], value); // The threads go on in order.
    result = values[rank];
    __syncthreads();
  }
  void InclusiveSum(T value, T &result) { InclusiveScan(value, result, Sum()); }
  void InclusiveSum(T value, T &result, T &total) {
    InclusiveSum(value, result);
    total = values[x * y * z - 1];
    __syncthreads();
  }
  void ExclusiveSum(T value, T &result, T &total) {
    InclusiveSum(value, result);
    result = tmv::rank_in_block() ? values[tmv::rank_in_block() - 1] : T();
    total = values[x * y * z - 1];
    __syncthreads();
  }
  void ExclusiveSum(T value, T &result) { ExclusiveSum(value, result, value); }
  T *values;
};

template <class T, int threads, int count, Algorithm = BLOCK_LOAD_DIRECT> struct BlockLoad {
  struct TempStorage {};
  explicit BlockLoad(TempStorage &) {}

  template <class From> void Load(From from, T (&items)[count], int valid = threads * count) {
    for (int i = 0, at = tmv::rank_in_block() * count; i < count && at + i < valid; i++)
      items[i] = from[at + i];
  }
  template <class From, class Value> void Load(From from, T (&items)[count], int valid, Value other) {
    for (T &item : items) item = other;
    Load(from, items, valid);
  }
};

template <class T, int threads, int count, Algorithm = BLOCK_STORE_DIRECT> struct BlockStore {
  struct TempStorage {};
  explicit BlockStore(TempStorage &) {}

  template <class To> void Store(To to, T (&items)[count], int valid = threads * count) {
    for (int i = 0, at = tmv::rank_in_block() * count; i < count && at + i < valid; i++)
      to[at + i] = items[i];
  }
};

} // namespace cub

// CUB's reductions, scans, loads and stores within a block or a warp. It stands for all of CUB's
// headers.
#pragma once

#include "device.cuh"

#include <optional>

#define CUB_VERSION 200000
#define CubDebugExit(call) ((call) ? std::exit(1) : void())

namespace tmv {
inline int rank_in_block() {
  return static_cast<int>((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x);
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

template <class T, int x, Algorithm = BLOCK_REDUCE_RAKING, int y = 1, int z = 1>
struct BlockReduce {
  using TempStorage = tmv::Scratch<T, x * y * z>;
  explicit BlockReduce(TempStorage &storage) : values(storage.values()) {}

  // Only the first thread's result is defined.
  template <class Op> T Reduce(T value, Op op, int count = x * y * z) {
    int rank = tmv::rank_in_block(),
        threads = static_cast<int>(blockDim.x * blockDim.y * blockDim.z);
    values[rank] = value;
    __syncthreads();
    for (int i = 1; !rank && i < count && i < threads; i++) value = op(value, values[i]);
    __syncthreads();
    return value;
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

// Each thread brings one item or an array. The last argument may take the total, or be a function
// that turns the total into the value that goes before all items.
template <class T, int x, Algorithm = BLOCK_SCAN_RAKING, int y = 1, int z = 1> class BlockScan {
public:
  using TempStorage = tmv::Scratch<T, x * y * z + 1>;
  explicit BlockScan(TempStorage &storage) : values_(storage.values()) {}

  template <class In, class Out, class Op, class... Last>
  void InclusiveScan(const In &in, Out &out, Op op, Last &...last) {
    scan(in, out, op, false, std::nullopt, last...);
  }
  template <class In, class Out, class Op, class... Last,
            std::enable_if_t<std::is_invocable_v<Op, T &, T &>, int> = 0>
  void ExclusiveScan(const In &in, Out &out, T initial, Op op, Last &...last) {
    scan(in, out, op, true, initial, last...);
  }
  template <class In, class Out, class Op, class... Last,
            std::enable_if_t<std::is_invocable_v<Op, T &, T &>, int> = 0>
  void ExclusiveScan(const In &in, Out &out, Op op, Last &...last) {
    scan(in, out, op, true, std::nullopt, last...);
  }
  template <class In, class Out, class... Last>
  void InclusiveSum(const In &in, Out &out, Last &...last) {
    InclusiveScan(in, out, Sum(), last...);
  }
  template <class In, class Out, class... Last>
  void ExclusiveSum(const In &in, Out &out, Last &...last) {
    scan(in, out, Sum(), true, T(), last...);
  }

private:
  static constexpr int threads = x * y * z;

  void share_total(std::optional<T> &, T &total) { total = values_[threads - 1]; }
  template <class Prefix> void share_total(std::optional<T> &before, Prefix &prefix) {
    int rank = tmv::rank_in_block();
    if (rank > 0 && rank < warpSize) prefix(values_[threads - 1]);
    if (rank == 0) values_[threads] = prefix(values_[threads - 1]);
    __syncthreads();
    before = values_[threads];
  }

  template <class In, class Out, class Op, class... Last>
  void scan(const In &in, Out &out, Op op, bool exclusive, std::optional<T> before, Last &...last) {
    constexpr size_t count = std::is_array_v<In> ? std::extent_v<In> : 1;
    T items[count], *results = reinterpret_cast<T *>(&out);
    if constexpr (std::is_array_v<In>)
      for (size_t i = 0; i < count; i++) items[i] = in[i];
    else
      items[0] = in;
    int rank = tmv::rank_in_block();
    __syncthreads(); // From here the threads go on in order.
    values_[rank] = rank ? op(values_[rank - 1], items[0]) : items[0];
    for (size_t i = 1; i < count; i++) values_[rank] = op(values_[rank], items[i]);
    __syncthreads();
    (share_total(before, last), ...);
    if (rank) before = before ? op(*before, values_[rank - 1]) : values_[rank - 1];
    for (size_t i = 0; i < count; i++) {
      if (exclusive && before) results[i] = *before;
      before = before ? op(*before, items[i]) : items[i];
      if (!exclusive) results[i] = *before;
    }
    __syncthreads();
  }

  T *values_;
};

template <class T, int threads, int count, Algorithm = BLOCK_LOAD_DIRECT> struct BlockLoad {
  struct TempStorage {};
  explicit BlockLoad(TempStorage &) {}

  template <class From> void Load(From from, T (&items)[count], int valid = threads * count) {
    for (int i = 0, at = tmv::rank_in_block() * count; i < count && at + i < valid; i++)
      items[i] = from[at + i];
  }
  template <class From, class Value>
  void Load(From from, T (&items)[count], int valid, Value other) {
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

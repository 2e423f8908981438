// What the two copy kernels share: wide loads, and index arithmetic without a division.
#pragma once

#include "device.cuh"

#include <type_traits>

// Before a loop of few turns. Unrolled, it would take registers, and so keep other blocks waiting.
#ifdef __CUDA_ARCH__
#define TMR_ROLLED _Pragma("unroll 1")
#else
#define TMR_ROLLED
#endif

namespace tmr_cuda {

constexpr int LOADS = 4;   // A thread issues this many loads before it waits for the first.
constexpr int WIDEST = 16; // Bytes in one load or store.

// Made of whole words where it can be, so that it takes few registers.
template <int bytes> struct alignas(bytes) Unit {
  using Word =
      std::conditional_t<bytes == 1, uint8_t, std::conditional_t<bytes == 2, uint16_t, uint32_t>>;
  Word words[bytes / sizeof(Word)];
};

// The largest power of two, up to WIDEST, that divides the address of operand `i` and its strides
// from `first_dim` on.
inline int alignment(const TmrLoop &loop, int i, int first_dim, uint64_t other_bytes) {
  const TmrOperand &x = loop.operands[i];
  uint64_t bits = WIDEST | other_bytes | reinterpret_cast<uintptr_t>(x.data);
  for (int d = first_dim; d < loop.rank; d++) bits |= x.strides[d] * x.item_size;
  return static_cast<int>(bits & -bits);
}

// A GPU has no instruction for division, so multiply by the reciprocal (Granlund and Montgomery).
struct Divisor {
  int64_t value;
  uint32_t magic, shift;

  Divisor() = default;
  explicit Divisor(int64_t positive) : value(positive), magic(0), shift(0) {
    while (shift < 31 && value > INT64_C(1) << shift) shift++;
    int64_t power = INT64_C(1) << shift;
    if (value <= power) magic = static_cast<uint32_t>(((power - value) << 32) / value + 1);
  }

  // These leave the quotient in `n`, and return the remainder. The first takes n < 2^31.
  __device__ uint32_t split(uint32_t &n) const {
    uint32_t whole = n;
    n = (static_cast<uint32_t>(uint64_t{n} * magic >> 32) + n) >> shift;
    return whole - n * static_cast<uint32_t>(value);
  }
  __device__ uint64_t split(uint64_t &n) const {
    uint64_t whole = n;
    n /= value;
    return whole - n * value;
  }
};

struct Offsets {
  int64_t to, from;
};

// tmr_loop_offsets for a copy's two operands.
struct Places {
  int rank;
  Divisor sizes[TMR_MAX_RANK];
  Offsets strides[TMR_MAX_RANK];

  Places() = default;
  explicit Places(const TmrLoop &loop) : rank(loop.rank), sizes(), strides() {
    for (int d = 0; d < rank; d++) {
      sizes[d] = Divisor(loop.sizes[d]);
      strides[d] = {loop.operands[0].strides[d], loop.operands[1].strides[d]};
    }
  }

  template <class Index> __device__ Offsets of(Index index) const {
    Offsets sum = {};
    TMR_ROLLED
    for (int d = 0; d < rank; d++) {
      auto coordinate = static_cast<int64_t>(sizes[d].split(index));
      sum.to += coordinate * strides[d].to;
      sum.from += coordinate * strides[d].from;
    }
    return sum;
  }
};

// Copies `loop`, which tmr_loop_crossing has split into `matrix` and `batch`. Its tiles are counted
// in 31 bits.
bool transpose(int gpu, const TmrLoop &loop, const TmrCrossing &matrix, TmrLoop batch,
               TmrError *err);

} // namespace tmr_cuda

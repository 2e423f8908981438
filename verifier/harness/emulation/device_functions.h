// The keywords, types and functions that device code takes for granted.
#pragma once

#include "../probes.h"
#include "halves.h"

#include <cstring>
#include <math.h>
#include <type_traits>
#include <utility>

#define __global__
#define __device__
#define __host__
#define __constant__
#define __shared__ static
#define __forceinline__ inline
#define __managed__
#define __grid_constant__
#define __builtin_assume(condition) ((void)0)
#define TMV_PTX(...)                                                                               \
  ::tmv::lacks("it reaches inline PTX, which is not emulated; --device cuda runs it")
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and operators.
namespace tmv {
template <class T> using Number = std::conditional_t<std::is_arithmetic_v<T>, T, float>;
template <class A, class B>
using Wider = std::enable_if_t<std::is_convertible_v<A, float> && std::is_convertible_v<B, float>,
                               std::common_type_t<Number<A>, Number<B>>>;

template <class T> T from_lane(T value, int source, int width) {
  static_assert(sizeof value <= sizeof(uint64_t));
  uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  const Meeting &meeting = meet_warp(bits);
  int first = lane() / width * width;
  if (source >= first && source < first + width && meeting.lanes >> source & 1)
    std::memcpy(&value, &meeting.values[source], sizeof value);
  return value;
}
} // namespace tmv

// Of two numbers, one of which is NaN, these give the other.
template <class A, class B> tmv::Wider<A, B> min(A a, B b) {
  tmv::Wider<A, B> x = a, y = b;
  return y < x || isnan(static_cast<double>(x)) ? y : x;
}
template <class A, class B> tmv::Wider<A, B> max(A a, B b) {
  tmv::Wider<A, B> x = a, y = b;
  return y > x || isnan(static_cast<double>(x)) ? y : x;
}

inline float rsqrtf(float x) { return 1 / sqrtf(x); }
inline float rsqrt(float x) { return rsqrtf(x); }
inline double rsqrt(double x) { return 1 / sqrt(x); }
inline float normcdff(float x) { return erfcf(-x * static_cast<float>(M_SQRT1_2)) / 2; }
inline double normcdf(double x) { return erfc(-x * M_SQRT1_2) / 2; }
inline float norm3df(float x, float y, float z) { return std::hypot(x, y, z); }
inline float rnorm3df(float x, float y, float z) { return 1 / norm3df(x, y, z); }
inline float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }
inline float __fdividef(float a, float b) { return a / b; }
#define __expf expf
#define __logf logf
#define __powf powf
#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
#define __log2f log2f
#define __log10f log10f
#define __exp10f exp10f
#define __sincosf sincosf
#define __fmaf_rn fmaf
#define __fsqrt_rn sqrtf
#define __frsqrt_rn rsqrtf
#define __fdiv_rn __fdividef
#define fdividef __fdividef
inline float __fadd_rn(float a, float b) { return a + b; }
inline float __fsub_rn(float a, float b) { return a - b; }
inline float __fmul_rn(float a, float b) { return a * b; }
inline float __frcp_rn(float x) { return 1 / x; }
inline float __int2float_rn(int n) { return static_cast<float>(n); }
inline float __uint2float_rn(unsigned n) { return static_cast<float>(n); }
inline int __float2int_rz(float x) {
  return isnan(x) ? 0 : static_cast<int>(fmin(fmax(x, double(INT32_MIN)), INT32_MAX));
}
inline int __float2int_rn(float x) { return __float2int_rz(rintf(x)); }
inline int __float2int_rd(float x) { return __float2int_rz(floorf(x)); }
inline int __float2int_ru(float x) { return __float2int_rz(ceilf(x)); }
inline int __mul24(int a, int b) { return (a << 8 >> 8) * (b << 8 >> 8); }
inline unsigned __umulhi(unsigned a, unsigned b) { return static_cast<uint64_t>(a) * b >> 32; }
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned by) {
  return (static_cast<uint64_t>(high) << 32 | low) >> by % 32;
}
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned choice) {
  uint64_t bytes = static_cast<uint64_t>(high) << 32 | low;
  unsigned chosen = 0;
  for (int i = 0; i < 4; i++) chosen |= (bytes >> 8 * (choice >> 4 * i & 7) & 0xFF) << 8 * i;
  return chosen;
}
#define __trap __builtin_trap
#define __popcll __builtin_popcountll
#define __ffsll __builtin_ffsll
#define __popc __builtin_popcount
#define __ffs __builtin_ffs
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
template <class T> T __ldg(const T *address) { return *address; }
template <class T> void __stcg(T *address, T value) { *address = value; }
#define __ldca __ldg
#define __ldcg __ldg
#define __ldcs __ldg
#define __stcs __stcg

#define TMV_BIT_CAST(name, From, To)                                                               \
  inline To name(From from) {                                                                      \
    To to;                                                                                         \
    std::memcpy(&to, &from, sizeof to);                                                            \
    return to;                                                                                     \
  }
TMV_BIT_CAST(__float_as_int, float, int)
TMV_BIT_CAST(__int_as_float, int, float)
TMV_BIT_CAST(__float_as_uint, float, unsigned)
TMV_BIT_CAST(__uint_as_float, unsigned, float)
TMV_BIT_CAST(__double_as_longlong, double, long long)
TMV_BIT_CAST(__longlong_as_double, long long, double)

// Only one thread runs at a time, so every update is atomic.
#define TMV_ATOMIC(name, update)                                                                   \
  template <class T, class Value> T name(T *address, Value given) {                                \
    T old = *address, value = static_cast<T>(given);                                               \
    *address = update;                                                                             \
    return old;                                                                                    \
  }
TMV_ATOMIC(atomicAdd, old + value)
TMV_ATOMIC(gpuAtomicAdd, old + value)
TMV_ATOMIC(gpuAtomicAddNoReturn, old + value)
TMV_ATOMIC(atomicSub, old - value)
TMV_ATOMIC(atomicMin, min(old, value))
TMV_ATOMIC(atomicMax, max(old, value))
TMV_ATOMIC(atomicOr, old | value)
TMV_ATOMIC(atomicAnd, old &value)
TMV_ATOMIC(atomicXor, old ^ value)
TMV_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
TMV_ATOMIC(gpuAtomicMin, min(old, value))
TMV_ATOMIC(gpuAtomicMax, max(old, value))
TMV_ATOMIC(atomicAdd_block, old + value)
TMV_ATOMIC(atomicExch, value)
template <class T, class A, class B> T atomicCAS(T *address, A expected, B value) {
  return atomicExch(address,
                    *address == static_cast<T>(expected) ? static_cast<T>(value) : *address);
}

inline void __threadfence() {}
inline void __threadfence_block() {}
inline void __threadfence_system() {}
inline void __syncthreads() { tmv::meet_block(false); }
inline int __syncthreads_count(int vote) { return tmv::meet_block(vote); }
inline int __syncthreads_or(int vote) { return tmv::meet_block(vote) > 0; }
inline int __syncthreads_and(int vote) { return tmv::meet_block(!vote) == 0; }
inline void __syncwarp(unsigned = 0) { tmv::meet_warp(0); }

inline unsigned __ballot_sync(unsigned mask, int vote) {
  const tmv::Meeting &meeting = tmv::meet_warp(vote != 0);
  unsigned votes = 0;
  for (int i = 0; i < warpSize; i++) votes |= static_cast<unsigned>(meeting.values[i] & 1) << i;
  return votes & meeting.lanes & mask;
}
inline unsigned __activemask() { return __ballot_sync(~0U, true); }
inline int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
inline int __all_sync(unsigned mask, int vote) { return __ballot_sync(mask, !vote) == 0; }

#define TMV_SHUFFLE(name, source)                                                                  \
  template <class T> T name##_sync(unsigned, T value, int by, int width = warpSize) {              \
    return tmv::from_lane(value, source, width);                                                   \
  }                                                                                                \
  template <class T> T name(T value, int by, int width = warpSize) {                               \
    return name##_sync(~0U, value, by, width);                                                     \
  }
TMV_SHUFFLE(__shfl, tmv::lane() / width * width + by % width)
TMV_SHUFFLE(__shfl_up, tmv::lane() - by)
TMV_SHUFFLE(__shfl_down, tmv::lane() + by)
TMV_SHUFFLE(__shfl_xor, tmv::lane() ^ by)
// NOLINTEND(bugprone-macro-parentheses)

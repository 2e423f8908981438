// CUDA's half and bfloat16, alone and in pairs. Each operation computes in float and rounds once.
#pragma once

#include "vectors.h"

#include <c10/util/Half.h>
#include <math.h>

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and operators.
struct __half_raw {
  unsigned short x;
};
struct __nv_bfloat16_raw {
  unsigned short x;
};

#define TMV_PAIR_OPERATOR(Pair, op, assign)                                                        \
  inline Pair operator op(Pair a, Pair b) { return {a.x op b.x, a.y op b.y}; }                     \
  inline Pair &operator assign(Pair &a, Pair b) { return a = a op b; }
#define TMV_UNARY(One, Pair, one, pair, result)                                                    \
  inline One one(One a) { return result; }                                                         \
  inline Pair pair(Pair a) { return {one(a.x), one(a.y)}; }
#define TMV_MATH(One, Pair, name, result) TMV_UNARY(One, Pair, h##name, h2##name, result)
#define TMV_BINARY(One, Pair, name, result)                                                        \
  inline One __h##name(One a, One b) { return result; }                                            \
  inline Pair __h##name##2(Pair a, Pair b) { return {__h##name(a.x, b.x), __h##name(a.y, b.y)}; }
#define TMV_ARITHMETIC(One, Pair, name, op)                                                        \
  TMV_BINARY(One, Pair, name, a op b)                                                              \
  inline One __h##name##_rn(One a, One b) { return a op b; }                                       \
  inline Pair __h##name##2_rn(Pair a, Pair b) { return a op b; }
#define TMV_COMPARISON(One, Pair, name, op)                                                        \
  inline bool __h##name(One a, One b) { return float(a) op float(b); }                             \
  inline Pair __h##name##2(Pair a, Pair b) { return {__h##name(a.x, b.x), __h##name(a.y, b.y)}; }
#define TMV_WITH_INTEGER(One, one, Integer, integer)                                               \
  inline One __##integer##2##one##_rn(Integer n) { return static_cast<float>(n); }                 \
  inline Integer __##one##2##integer##_rn(One a) { return static_cast<Integer>(rintf(a)); }        \
  inline Integer __##one##2##integer##_rz(One a) { return static_cast<Integer>(truncf(a)); }

#define TMV_HALF(One, Pair, Base, one, ones)                                                       \
  struct One : Base {                                                                              \
    One() = default;                                                                               \
    One(One##_raw raw) : Base(raw.x, from_bits()) {}                                               \
    template <class T, std::enable_if_t<std::is_convertible_v<T, float>, int> = 0>                 \
    One(T value) : Base(static_cast<float>(value)) {}                                              \
    operator One##_raw() const { return {x}; }                                                     \
  };                                                                                               \
  struct Pair {                                                                                    \
    One x, y;                                                                                      \
    Pair() = default;                                                                              \
    Pair(One low, One high) : x(low), y(high) {}                                                   \
  };                                                                                               \
  TMV_PAIR_OPERATOR(Pair, +, +=)                                                                   \
  TMV_PAIR_OPERATOR(Pair, -, -=)                                                                   \
  TMV_PAIR_OPERATOR(Pair, *, *=)                                                                   \
  TMV_PAIR_OPERATOR(Pair, /, /=)                                                                   \
  TMV_ARITHMETIC(One, Pair, add, +)                                                                \
  TMV_ARITHMETIC(One, Pair, sub, -)                                                                \
  TMV_ARITHMETIC(One, Pair, mul, *)                                                                \
  TMV_BINARY(One, Pair, max, fmaxf(a, b))                                                          \
  TMV_BINARY(One, Pair, min, fminf(a, b))                                                          \
  TMV_COMPARISON(One, Pair, eq, ==)                                                                \
  TMV_COMPARISON(One, Pair, lt, <)                                                                 \
  TMV_COMPARISON(One, Pair, le, <=)                                                                \
  TMV_COMPARISON(One, Pair, gt, >)                                                                 \
  TMV_COMPARISON(One, Pair, ge, >=)                                                                \
  TMV_UNARY(One, Pair, __hneg, __hneg2, -a)                                                        \
  TMV_UNARY(One, Pair, __habs, __habs2, fabsf(a))                                                  \
  TMV_MATH(One, Pair, exp, expf(a))                                                                \
  TMV_MATH(One, Pair, exp2, exp2f(a))                                                              \
  TMV_MATH(One, Pair, log, logf(a))                                                                \
  TMV_MATH(One, Pair, log2, log2f(a))                                                              \
  TMV_MATH(One, Pair, sqrt, sqrtf(a))                                                              \
  TMV_MATH(One, Pair, rsqrt, 1 / sqrtf(a))                                                         \
  TMV_MATH(One, Pair, rcp, 1.F / a)                                                                \
  TMV_MATH(One, Pair, sin, sinf(a))                                                                \
  TMV_MATH(One, Pair, cos, cosf(a))                                                                \
  TMV_MATH(One, Pair, floor, floorf(a))                                                            \
  TMV_MATH(One, Pair, ceil, ceilf(a))                                                              \
  TMV_MATH(One, Pair, rint, rintf(a))                                                              \
  TMV_MATH(One, Pair, trunc, truncf(a))                                                            \
  TMV_WITH_INTEGER(One, one, int, int)                                                             \
  TMV_WITH_INTEGER(One, one, unsigned, uint)                                                       \
  TMV_WITH_INTEGER(One, one, short, short)                                                         \
  TMV_WITH_INTEGER(One, one, unsigned short, ushort)                                               \
  TMV_WITH_INTEGER(One, one, long long, ll)                                                        \
  inline bool __hne(One a, One b) { return __hlt(a, b) || __hgt(a, b); }                           \
  inline bool __hisnan(One a) { return !__heq(a, a); }                                             \
  inline int __hisinf(One a) { return (float(a) == INFINITY) - (float(a) == -INFINITY); }          \
  inline One __hdiv(One a, One b) { return a / b; }                                                \
  inline Pair __h2div(Pair a, Pair b) { return a / b; }                                            \
  inline Pair operator-(Pair a) { return __hneg2(a); }                                             \
  inline One __hfma(One a, One b, One c) { return fmaf(a, b, c); }                                 \
  inline Pair __hfma2(Pair a, Pair b, Pair c) {                                                    \
    return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)};                                         \
  }                                                                                                \
  inline float __##one##2float(One a) { return a; }                                                \
  inline One __float2##one(float a) { return a; }                                                  \
  inline One __float2##one##_rn(float a) { return a; }                                             \
  inline One __double2##one(double a) { return a; }                                                \
  inline short __##one##_as_short(One a) { return static_cast<short>(a.x); }                       \
  inline unsigned short __##one##_as_ushort(One a) { return a.x; }                                 \
  inline One __ushort_as_##one(unsigned short bits) { return One##_raw{bits}; }                    \
  inline One __short_as_##one(short bits) { return __ushort_as_##one(bits); }                      \
  inline Pair make_##ones(One low, One high) { return {low, high}; }                               \
  inline Pair __halves2##ones(One low, One high) { return {low, high}; }                           \
  inline Pair __##one##2##ones(One a) { return {a, a}; }                                           \
  inline Pair __float2##ones##_rn(float a) { return {a, a}; }                                      \
  inline Pair __floats2##ones##_rn(float low, float high) { return {low, high}; }                  \
  inline Pair __float22##ones##_rn(float2 a) { return {a.x, a.y}; }                                \
  inline float2 __##ones##2float2(Pair a) { return {a.x, a.y}; }                                   \
  inline float __low2float(Pair a) { return a.x; }                                                 \
  inline float __high2float(Pair a) { return a.y; }                                                \
  inline One __low2##one(Pair a) { return a.x; }                                                   \
  inline One __high2##one(Pair a) { return a.y; }                                                  \
  inline Pair __low2##ones(Pair a) { return {a.x, a.x}; }                                          \
  inline Pair __high2##ones(Pair a) { return {a.y, a.y}; }                                         \
  inline Pair __lows2##ones(Pair a, Pair b) { return {a.x, b.x}; }                                 \
  inline Pair __highs2##ones(Pair a, Pair b) { return {a.y, b.y}; }                                \
  inline Pair __lowhigh2highlow(Pair a) { return {a.y, a.x}; }
// NOLINTEND(bugprone-macro-parentheses)

TMV_HALF(__half, __half2, c10::Half, half, half2)
TMV_HALF(__nv_bfloat16, __nv_bfloat162, c10::BFloat16, bfloat16, bfloat162)

using half = __half;
using half2 = __half2;
using nv_half = __half;
using nv_half2 = __half2;
using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;

// Reading, writing and computing single elements: the part of the kernels that C and CUDA share.
#ifndef TMR_SRC_ELEMENT_H
#define TMR_SRC_ELEMENT_H

#include <math.h>
#include <tmr/half.h>
#include <tmr/tmr.h>

// X(dtype, C type, PyTorch's name, how a stored v is read, how a number v is stored)
// clang-format off
#define TMR_DTYPES(X)                                                                              \
  X(TMR_BOOL,     uint8_t,  "Bool",     v != 0,                   v != 0)                          \
  X(TMR_UINT8,    uint8_t,  "Byte",     v,                        TMR_WHOLE(v))                    \
  X(TMR_INT8,     int8_t,   "Char",     v,                        TMR_WHOLE(v))                    \
  X(TMR_INT16,    int16_t,  "Short",    v,                        TMR_WHOLE(v))                    \
  X(TMR_INT32,    int32_t,  "Int",      v,                        TMR_WHOLE(v))                    \
  X(TMR_INT64,    int64_t,  "Long",     v,                        TMR_WHOLE(v))                    \
  X(TMR_HALF,     uint16_t, "Half",     tmr_half_to_float(v),     tmr_float_to_half((float)v))     \
  X(TMR_BFLOAT16, uint16_t, "BFloat16", tmr_bfloat16_to_float(v), tmr_float_to_bfloat16((float)v)) \
  X(TMR_FLOAT,    float,    "Float",    v,                        v)                               \
  X(TMR_DOUBLE,   double,   "Double",   v,                        v)
// clang-format on

// Room for one element of any dtype.
typedef union {
  uint8_t u8;
  uint16_t u16;
  int32_t i32;
  int64_t i64;
  float f32;
  double f64;
} TmrElement;

// Casting NaN or a huge real to an integer is undefined in C; this gives what x86 gives.
TMR_INLINE int64_t tmr_truncate(double value) {
  return fabs(value) < 9223372036854775808.0 ? (int64_t)value : INT64_MIN;
}

// T is the type that the surrounding kernel computes in.
#define TMR_WHOLE(v) ((T)0.5 == 0 ? (int64_t)(v) : tmr_truncate((double)(v)))

// Kernels compute in one of three types: TMR_INT64, TMR_FLOAT or TMR_DOUBLE.
TMR_INLINE TmrDtype tmr_compute_dtype(TmrDtype dtype) {
  return dtype <= TMR_INT64 ? TMR_INT64 : dtype == TMR_DOUBLE ? TMR_DOUBLE : TMR_FLOAT;
}

#define TMR_LOAD_CASE(dtype, Stored, name, read, write)                                            \
  case dtype: {                                                                                    \
    Stored v = ((const Stored *)data)[index];                                                      \
    return (T)(read);                                                                              \
  }
#define TMR_STORE_CASE(dtype, Stored, name, read, write)                                           \
  case dtype:                                                                                      \
    ((Stored *)data)[index] = (Stored)(write);                                                     \
    break;

#define TMR_DEFINE_ACCESS(suffix, Type)                                                            \
  TMR_INLINE Type tmr_load_##suffix(const void *data, int64_t index, TmrDtype dtype) {             \
    typedef Type T;                                                                                \
    switch (dtype) {                                                                               \
      TMR_DTYPES(TMR_LOAD_CASE)                                                                    \
    default: return 0;                                                                             \
    }                                                                                              \
  }                                                                                                \
  TMR_INLINE void tmr_store_##suffix(void *data, int64_t index, TmrDtype dtype, Type v) {          \
    typedef Type T;                                                                                \
    switch (dtype) {                                                                               \
      TMR_DTYPES(TMR_STORE_CASE)                                                                   \
    default: break;                                                                                \
    }                                                                                              \
  }

// NOLINTBEGIN(bugprone-branch-clone,bugprone-signed-char-misuse): rows may agree; int8 is a number.
TMR_DEFINE_ACCESS(i64, int64_t)
TMR_DEFINE_ACCESS(f32, float)
TMR_DEFINE_ACCESS(f64, double)
// NOLINTEND(bugprone-branch-clone,bugprone-signed-char-misuse)

// ---- Helpers for the expressions in tmr/ops.h

// Gives the truncated remainder m the sign of the divisor.
#define TMR_REMAINDER(m, b) ((m) != 0 && ((m) < 0) != ((b) < 0) ? (m) + (b) : (m))
// PyTorch has formulas of its own for some exponents, which round differently.
#define TMR_POW_SCALAR(a, p)                                                                       \
  ((p) == 2      ? (a) * (a)                                                                       \
   : (p) == 3    ? (a) * (a) * (a)                                                                 \
   : (p) == -2   ? 1 / ((a) * (a))                                                                 \
   : (p) == -1   ? 1 / (a)                                                                         \
   : (p) == 0.5  ? sqrt(a)                                                                         \
   : (p) == -0.5 ? 1 / sqrt(a)                                                                     \
                 : pow(a, p))
#define TMR_FLOOR_DIVIDE(a, b)                                                                     \
  ((b) == 0 ? (a) / (b) : rint(((a)-TMR_REMAINDER(fmod(a, b), b)) / (b)))

TMR_INLINE int64_t tmr_mod_int(int64_t a, int64_t b) { return b == 0 || b == -1 ? 0 : a % b; }

TMR_INLINE int64_t tmr_floor_divide_int(int64_t a, int64_t b) {
  if (b == 0 || b == -1) return a * b;
  return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

TMR_INLINE int64_t tmr_pow_int(int64_t base, int64_t exponent) {
  if (exponent < 0 && base != 1 && base != -1) return 0;
  int64_t result = 1;
  for (uint64_t rest = (uint64_t)exponent; rest; rest >>= 1, base *= base)
    if (rest & 1) result *= base;
  return result;
}

// ---- Searching

// Constant sizes compile to one move, and not to a call.
TMR_INLINE void tmr_copy_element(char *to, const char *from, int64_t size) {
  switch (size) {
  case 1: *to = *from; break;
  case 2: memcpy(to, from, 2); break;
  case 4: memcpy(to, from, 4); break;
  default: memcpy(to, from, 8);
  }
}

// An integer that orders as the element does, with NaN as the largest.
TMR_INLINE int64_t tmr_sort_key(const void *data, int64_t index, TmrDtype dtype, bool descending) {
  int64_t key;
  if (tmr_compute_dtype(dtype) == TMR_INT64) {
    key = tmr_load_i64(data, index, dtype);
  } else {
    double value = tmr_load_f64(data, index, dtype), size = fabs(value);
    memcpy(&key, &size, sizeof key);
    key = isnan(value) ? INT64_MAX : value < 0 ? -key : key;
  }
  return descending ? ~key : key;
}

typedef struct {
  int64_t key, index;
} TmrSortItem;

// Equal keys keep their order, so any sort is stable.
TMR_INLINE int tmr_compare_items(TmrSortItem a, TmrSortItem b) {
  if (a.key != b.key) return a.key < b.key ? -1 : 1;
  return (a.index > b.index) - (a.index < b.index);
}

// ---- Reductions

// A reduction so far: its value and, for the extremes, where that was found (-1: nowhere yet).
typedef struct {
  union {
    int64_t integer;
    double real;
  };
  int64_t index;
} TmrPartial;

TMR_INLINE TmrPartial tmr_partial_start(TmrReduceOp op, bool real) {
  TmrPartial start;
  if (real)
    start.real = op == TMR_PROD;
  else
    start.integer = op == TMR_PROD;
  start.index = -1;
  return start;
}

// Element `index` of a row of int64_t or double.
TMR_INLINE TmrPartial tmr_partial_at(const void *row, int64_t index) {
  TmrPartial one;
  memcpy(&one.integer, (const int64_t *)row + index, sizeof one.integer);
  one.index = index;
  return one;
}

// NaN is the most extreme value, and the first of equals wins, in any order of combination.
TMR_INLINE TmrPartial tmr_partial_combine(TmrReduceOp op, bool real, TmrPartial a, TmrPartial b) {
  if (op == TMR_SUM || op == TMR_PROD) {
    if (real)
      a.real = op == TMR_SUM ? a.real + b.real : a.real * b.real;
    else
      a.integer = op == TMR_SUM ? a.integer + b.integer : a.integer * b.integer;
    return a;
  }
  if (a.index < 0 || b.index < 0) return a.index < 0 ? b : a;
  bool a_nan = real && isnan(a.real), b_nan = real && isnan(b.real);
  if (a_nan != b_nan) return a_nan ? a : b;
  if (a_nan || (real ? a.real == b.real : a.integer == b.integer)) return a.index < b.index ? a : b;
  bool a_greater = real ? a.real > b.real : a.integer > b.integer;
  return a_greater == (op == TMR_MAX || op == TMR_ARGMAX) ? a : b;
}

TMR_INLINE void tmr_partial_store(TmrReduceOp op, TmrPartial result, void *out, int64_t row) {
  bool position = op == TMR_ARGMAX || op == TMR_ARGMIN;
  memcpy((int64_t *)out + row, position ? &result.index : &result.integer, sizeof(int64_t));
}

#endif

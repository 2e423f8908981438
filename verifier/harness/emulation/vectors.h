// CUDA's short vectors. They ask for no alignment, so a misaligned load goes unseen.
#pragma once

#include "threads.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define TMV_VECTORS(name, T)                                                                       \
  struct name##1 {                                                                                 \
    T x;                                                                                           \
  };                                                                                               \
  struct name##2 {                                                                                 \
    T x, y;                                                                                        \
  };                                                                                               \
  struct name##4 {                                                                                 \
    T x, y, z, w;                                                                                  \
  };                                                                                               \
  inline name##2 make_##name##2(T x, T y) { return {x, y}; }                                       \
  inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }                               \
  inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
#define TMV_ALL_VECTORS(name, T)                                                                   \
  struct name##3 {                                                                                 \
    T x, y, z;                                                                                     \
  };                                                                                               \
  TMV_VECTORS(name, T)
// NOLINTEND(bugprone-macro-parentheses)

TMV_VECTORS(uint, unsigned)
TMV_ALL_VECTORS(float, float)
TMV_ALL_VECTORS(double, double)
TMV_ALL_VECTORS(char, signed char)
TMV_ALL_VECTORS(uchar, unsigned char)
TMV_ALL_VECTORS(short, short)
TMV_ALL_VECTORS(ushort, unsigned short)
TMV_ALL_VECTORS(int, int)
TMV_ALL_VECTORS(long, long)
TMV_ALL_VECTORS(ulong, unsigned long)
TMV_ALL_VECTORS(longlong, long long)
TMV_ALL_VECTORS(ulonglong, unsigned long long)

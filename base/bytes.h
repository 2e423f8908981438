// Sixteen bytes at a time.
#pragma once

#include <stdint.h>
#include <string.h>

typedef uint8_t TmBytes __attribute__((vector_size(16)));

static inline TmBytes tm_load_bytes(const char *at) {
  TmBytes bytes;
  memcpy(&bytes, at, sizeof bytes);
  return bytes;
}

// All ones for each ASCII letter, digit and underscore.
static inline TmBytes tm_word_bytes(TmBytes bytes) {
  return (TmBytes)((((bytes | 32) - 'a') < 26) | ((bytes - '0') < 10) | (bytes == '_'));
}

// One bit for each byte that is all ones, where the others are zero.
static inline uint32_t tm_byte_mask(TmBytes bytes) {
#ifdef __SSE2__
  typedef char Signed __attribute__((vector_size(16)));
  return __builtin_ia32_pmovmskb128((Signed)bytes);
#else
  typedef uint64_t Halves __attribute__((vector_size(16)));
  // The product gathers one bit of each byte into the top byte.
  Halves tops = ((Halves)bytes & 0x8040201008040201ULL) * 0x0101010101010101ULL >> 56;
  return tops[0] | tops[1] << 8;
#endif
}

// The kernels that need particular instructions: AVX2, if the CPU turns out to have it.
#include "kernels.h"
#include "transpose.h"

#include <string.h>

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))
#define AVX2_INLINE AVX2 TMR_ALWAYS_INLINE

// Shuffles stay within 16-byte lanes, so a vector works on two squares that are a lane wide.
enum { LANE = 16, VECTOR = 32 };

AVX2_INLINE __m256i load_lanes(const char *low, const char *high) {
  return _mm256_loadu2_m128i((const __m128i *)high, (const __m128i *)low);
}

AVX2_INLINE void move_vector(char *to, const char *from) {
  _mm256_storeu_si256((__m256i *)to, _mm256_loadu_si256((const __m256i *)from));
}

AVX2_INLINE __m256i interleave(__m256i a, __m256i b, int size, bool high) {
  switch (size) {
  case 1: return high ? _mm256_unpackhi_epi8(a, b) : _mm256_unpacklo_epi8(a, b);
  case 2: return high ? _mm256_unpackhi_epi16(a, b) : _mm256_unpacklo_epi16(a, b);
  case 4: return high ? _mm256_unpackhi_epi32(a, b) : _mm256_unpacklo_epi32(a, b);
  default: return high ? _mm256_unpackhi_epi64(a, b) : _mm256_unpacklo_epi64(a, b);
  }
}

// Transposes the square at `from` and the one `second` rows below it. Interleaving the first half
// of the rows with the second half, log2(side) times over, is a transposition.
AVX2_INLINE void transpose_squares(char *to, int64_t to_pitch, const char *from, int64_t from_pitch,
                                   int64_t second, int size) {
  const int side = LANE / size;
  __m256i rows[LANE], mixed[LANE];
#pragma GCC unroll 16
  for (int i = 0; i < side; i++)
    rows[i] = load_lanes(from + i * from_pitch, from + (i + second) * from_pitch);
#pragma GCC unroll 4
  for (int round = 1; round < side; round *= 2) {
#pragma GCC unroll 16
    for (int i = 0; i < side; i++)
      mixed[i] = interleave(rows[i / 2], rows[i / 2 + side / 2], size, i % 2);
#pragma GCC unroll 16
    for (int i = 0; i < side; i++) rows[i] = mixed[i];
  }
#pragma GCC unroll 16
  for (int i = 0; i < side; i++, to += to_pitch) {
    if (second == side)
      _mm256_storeu_si256((__m256i *)to, rows[i]);
    else
      _mm256_storeu2_m128i((__m128i *)(to + second * size), (__m128i *)to, rows[i]);
  }
}

// The last square in each direction steps back to overlap the one before, so there are no edges.
AVX2_INLINE void transpose_strip(TmrMatrix m, int64_t row, int64_t second, int size) {
  const int side = LANE / size;
  const char *from = m.from + row * m.from_pitch;
  for (int64_t next = 0; next < m.columns; next += side) {
    int64_t column = tmr_min(next, m.columns - side);

    transpose_squares(m.to + column * m.to_pitch + row * size, m.to_pitch, from + column * size,
                      m.from_pitch, second, size);
  }
}

AVX2_INLINE void transpose_wide(TmrMatrix m, int size) {
  const int side = LANE / size;
  if (m.rows < 2 * side) {
    transpose_strip(m, 0, m.rows - side, size);
    return;
  }
  for (int64_t row = 0; row < m.rows; row += 2 * side)
    transpose_strip(m, tmr_min(row, m.rows - 2 * side), side, size);
}

// Fewer channels than a lane has elements, packed on one side and in planes on the other: a lane
// from each plane holds the same bytes as that many packed lanes, and byte shuffles move them.
typedef struct {
  _Alignas(LANE) uint8_t pick[LANE][LANE][LANE]; // [output lane][input lane][output byte]
} Shuffles;

static void plan_shuffles(Shuffles *shuffles, int channels, int size, bool pack) {
  for (int out = 0; out < channels; out++)
    memset(shuffles->pick[out], 0x80, (size_t)channels * LANE);
  int packed = 0;
  for (int element = 0; element < LANE; element += size)
    for (int plane = 0; plane < channels; plane++)
      for (int byte = element; byte < element + size; byte++, packed++) {
        if (pack)
          shuffles->pick[packed / LANE][plane][packed % LANE] = (uint8_t)byte;
        else
          shuffles->pick[plane][packed / LANE][byte] = (uint8_t)(packed % LANE);
      }
}

AVX2_INLINE void shuffle_channels(TmrMatrix m, const Shuffles *shuffles, int channels, bool pack) {
  int64_t plane_bytes = (pack ? m.columns : m.rows) * m.size;
  for (int64_t next = 0; next < plane_bytes; next += VECTOR) {
    int64_t at = tmr_min(next, plane_bytes - VECTOR);
    __m256i in[LANE];
#pragma GCC unroll 8
    for (int i = 0; i < channels; i++) {
      const char *from = m.from + (pack ? i * m.from_pitch + at : at * channels + i * LANE);
      in[i] = pack ? _mm256_loadu_si256((const __m256i *)from)
                   : load_lanes(from, from + channels * LANE);
    }
#pragma GCC unroll 8
    for (int o = 0; o < channels; o++) {
      __m256i out = _mm256_setzero_si256();
#pragma GCC unroll 8
      for (int i = 0; i < channels; i++)
        out |= _mm256_shuffle_epi8(
            in[i], _mm256_broadcastsi128_si256(*(const __m128i *)shuffles->pick[o][i]));
      char *to = m.to + (pack ? at * channels + o * LANE : o * m.to_pitch + at);
      if (pack)
        _mm256_storeu2_m128i((__m128i *)(to + channels * LANE), (__m128i *)to, out);
      else
        _mm256_storeu_si256((__m256i *)to, out);
    }
  }
}

AVX2_INLINE void transpose_narrow(const TmrMatrix *m, bool pack) {
  int channels = (int)(pack ? m->rows : m->columns);
  Shuffles shuffles;
  plan_shuffles(&shuffles, channels, (int)m->size, pack);
  // Constant counts keep the shuffles in registers.
  switch (channels) {
  case 2: shuffle_channels(*m, &shuffles, 2, pack); break;
  case 3: shuffle_channels(*m, &shuffles, 3, pack); break;
  case 4: shuffle_channels(*m, &shuffles, 4, pack); break;
  case 5: shuffle_channels(*m, &shuffles, 5, pack); break;
  case 6: shuffle_channels(*m, &shuffles, 6, pack); break;
  case 8: shuffle_channels(*m, &shuffles, 8, pack); break;
  default: shuffle_channels(*m, &shuffles, channels, pack);
  }
}

AVX2 static bool transpose_avx2(const TmrMatrix *m) {
  int64_t height = m->rows * m->size, width = m->columns * m->size;
  if (height >= LANE && width >= LANE) {
    switch (m->size) {
    case 1: transpose_wide(*m, 1); break;
    case 2: transpose_wide(*m, 2); break;
    case 4: transpose_wide(*m, 4); break;
    default: transpose_wide(*m, 8);
    }
  } else if (width >= VECTOR && m->to_pitch == height) {
    transpose_narrow(m, true);
  } else if (height >= VECTOR && m->from_pitch == width) {
    transpose_narrow(m, false);
  } else {
    return false;
  }
  return true;
}

// Elements that are at least a vector long need no shuffling.
AVX2 static void transpose_runs(TmrMatrix m) {
  for (int64_t row = 0; row < m.rows; row++)
    for (int64_t column = 0; column < m.columns; column++) {
      char *to = m.to + column * m.to_pitch + row * m.size;
      const char *from = m.from + row * m.from_pitch + column * m.size;
      for (int64_t at = 0; at < m.size - VECTOR; at += VECTOR) move_vector(to + at, from + at);
      move_vector(to + m.size - VECTOR, from + m.size - VECTOR);
    }
}

bool tmr_transpose_vectorised(const TmrMatrix *matrix) {
  if (!__builtin_cpu_supports("avx2")) return false;
  if (matrix->size < VECTOR)
    return sizeof(double) % (size_t)matrix->size == 0 && transpose_avx2(matrix);
  transpose_runs(*matrix);
  return true;
}

// Only whole cache lines are streamed: a partial one would be flushed to memory piece by piece.
void tmr_stream(char *to, const char *from, int64_t bytes, TmrAhead *wanted) {
  TmrAhead ahead = *wanted;
  int64_t at = tmr_min((int64_t)(-(uintptr_t)to % TMR_LINE), bytes);
  if (at) memcpy(to, from, (size_t)at);
  for (; at + TMR_LINE <= bytes; at += TMR_LINE) {
    tmr_fetch_ahead(&ahead, ahead.rate);
    for (int lane = 0; lane < TMR_LINE; lane += LANE)
      _mm_stream_si128((__m128i *)(to + at + lane),
                       _mm_loadu_si128((const __m128i *)(from + at + lane)));
  }
  if (at < bytes) memcpy(to + at, from + at, (size_t)(bytes - at));
  *wanted = ahead;
}

void tmr_stream_fence(void) { _mm_sfence(); }

enum { FLOATS = VECTOR / sizeof(float) };

__attribute__((target("avx2,f16c"))) static void convert_halves(void *to, const void *from,
                                                                int count, bool widen) {
  for (int next = 0; next < count; next += FLOATS) {
    int64_t at = tmr_min(next, count - FLOATS);
    if (widen)
      _mm256_storeu_ps((float *)to + at, _mm256_cvtph_ps(_mm_loadu_si128(
                                             (const __m128i *)((const uint16_t *)from + at))));
    else
      _mm_storeu_si128(
          (__m128i *)((uint16_t *)to + at),
          _mm256_cvtps_ph(_mm256_loadu_ps((const float *)from + at), _MM_FROUND_TO_NEAREST_INT));
  }
}

// Every CPU with AVX2 has F16C too.
bool tmr_convert_halves(void *to, const void *from, int count, bool widen) {
  if (count < FLOATS || !__builtin_cpu_supports("avx2")) return false;
  convert_halves(to, from, count, widen);
  return true;
}

#else

bool tmr_transpose_vectorised(const TmrMatrix *matrix) {
  (void)matrix;
  return false;
}

void tmr_stream(char *to, const char *from, int64_t bytes, TmrAhead *wanted) {
  (void)wanted;
  memcpy(to, from, (size_t)bytes);
}

void tmr_stream_fence(void) {}

bool tmr_convert_halves(void *to, const void *from, int count, bool widen) {
  (void)to, (void)from, (void)count, (void)widen;
  return false;
}

#endif

// The pieces of a tiled transposition.
#ifndef TMR_CPU_TRANSPOSE_H
#define TMR_CPU_TRANSPOSE_H

#include "loop.h"

#define TMR_ALWAYS_INLINE static inline __attribute__((always_inline))

enum { TMR_LINE = 64 }; // Bytes in a cache line.

static inline int64_t tmr_min(int64_t a, int64_t b) { return a < b ? a : b; }

// Element (row, column) of the source becomes element (column, row) of the destination.
typedef struct {
  char *to;
  const char *from;
  int64_t to_pitch, from_pitch; // Bytes from one row to the next.
  int64_t rows, columns;        // Of the source.
  int64_t size;                 // Bytes in an element, which may be a whole run of a tensor's.
} TmrMatrix;

// Does the copy and returns true if it is a batch of transpositions.
bool tmr_copy_by_tiles(const TmrLoop *loop);

// Returns false, having done nothing, if the CPU or the matrix does not suit vector instructions.
bool tmr_transpose_vectorised(const TmrMatrix *matrix);

// Rows of memory that are wanted soon. Asking for a few lines at a time, between other work,
// keeps the memory busy where the hardware cannot guess the pattern.
typedef struct {
  const char *row;
  int64_t at, bytes, pitch, rows_left;
  int rate; // Lines to ask for with each line that is written.
} TmrAhead;

TMR_ALWAYS_INLINE void tmr_fetch_ahead(TmrAhead *ahead, int lines) {
  for (int i = 0; i < lines && ahead->rows_left; i++) {
    __builtin_prefetch(ahead->row + ahead->at, 0, 2);
    ahead->at += TMR_LINE;
    if (ahead->at < ahead->bytes) continue;
    ahead->rows_left--;
    ahead->row += ahead->pitch;
    ahead->at = -(int64_t)((uintptr_t)ahead->row % TMR_LINE);
  }
}

// memcpy that writes past the cache where the CPU can, and fetches ahead meanwhile.
void tmr_stream(char *to, const char *from, int64_t bytes, TmrAhead *wanted);
// Makes what this thread has streamed visible to the others.
void tmr_stream_fence(void);

// memmove, without the call that would cost more than a short run does.
TMR_ALWAYS_INLINE void tmr_move_bytes(char *to, const char *from, int64_t bytes) {
  if (__builtin_constant_p(bytes) || bytes < 16 || bytes > 256) {
    memmove(to, from, (size_t)bytes);
    return;
  }
  for (int64_t at = 0; at < bytes - 16; at += 16) memmove(to + at, from + at, 16);
  memmove(to + bytes - 16, from + bytes - 16, 16);
}

// Moves `count` elements of `size` bytes. The steps are in bytes.
void tmr_move_strided(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t count,
                      int64_t size);

#endif

// The lattice. Each bit is something that may be true of a value: knowledge clears bits, and paths
// that join take the union. There are finitely many, so every walk over them ends.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Every strided tensor is like one of these, as far as code that assumes a layout can tell.
typedef enum {
  TM_ROW_MAJOR = 1 << 0,      // contiguous
  TM_TRANSPOSED = 1 << 1,     // dense, but the last stride is not 1: `x.mT`, channels-last
  TM_OUTER_PERMUTED = 1 << 2, // dense, and the last stride is 1: `x.transpose(0, 1)` of three
  TM_WIDE_ROWS = 1 << 3,      // `x[..., :n]`
  TM_OUTER_GAPS = 1 << 4,     // `x[:, :n]` of three
  TM_GAPS = 1 << 5,           // `x[..., ::2]`
  TM_BROADCAST = 1 << 6,      // every stride is 0

  TM_ANY_LAYOUT = (1 << 7) - 1,
  TM_NOT_PACKED = TM_ANY_LAYOUT & ~TM_ROW_MAJOR,
  TM_NOT_DENSE = TM_WIDE_ROWS | TM_OUTER_GAPS | TM_GAPS | TM_BROADCAST,
  TM_LAST_STRIDE_NOT_1 = TM_TRANSPOSED | TM_GAPS | TM_BROADCAST,
} TmLayout;

typedef uint8_t TmLayouts;

// The layouts, and these.
typedef uint32_t TmFacts;
enum {
  TM_MAY_BE_TRUE = 1 << 7,
  TM_MAY_BE_FALSE = 1 << 8,
  TM_MAY_BE_SPARSE = 1 << 9, // or anything else that is not an ordinary strided tensor
  TM_UNEXAMINED = 1 << 10,   // cleared by a test of its strides that we do not understand
  TM_RANK_SHIFT = 16,
  TM_MOST_RANK = 7, // stands for all higher ones too
  TM_ANY_RANK = 0xFF << TM_RANK_SHIFT,

  TM_NOTHING_KNOWN = TM_ANY_LAYOUT | TM_MAY_BE_TRUE | TM_MAY_BE_FALSE | TM_MAY_BE_SPARSE |
                     TM_UNEXAMINED | TM_ANY_RANK,
  TM_ABSENT = TM_MAY_BE_FALSE, // None, or an empty optional
};

static inline TmFacts tm_only_layouts(TmLayouts layouts) {
  return (TM_NOTHING_KNOWN & ~TM_ANY_LAYOUT) | layouts;
}
// Ranks from `least` to `most`.
TmFacts tm_only_ranks(int least, int most);
int tm_least_rank(TmFacts facts);
int tm_known_rank(TmFacts facts); // or -1
// The layouts that tensors of up to this rank can have.
TmLayouts tm_layouts_of_rank(int rank);
// Those that the facts leave, the rank included.
TmLayouts tm_possible_layouts(TmFacts facts);

// What an operation does to its source's layout.
typedef enum {
  TM_KEEPS,
  TM_KEEPS_ORDER, // a new dense tensor whose dimensions lie in the source's order
  TM_PACKS,
  TM_MOVES_LAST, // a permutation
  TM_MOVES_OUTER,
  TM_CUTS_FIRST, // a range of one dimension
  TM_CUTS_OUTER,
  TM_CUTS_LAST,
  TM_PICKS_FIRST, // one index of it
  TM_SKIPS_LAST,  // a step, or one index
  TM_REPEATS_LAST,
} TmEffect;

static inline bool tm_moves(TmEffect effect) {
  return effect == TM_MOVES_LAST || effect == TM_MOVES_OUTER;
}
// The layouts of a source from which the result can have one of `results`.
TmLayouts tm_layouts_before(TmEffect effect, TmLayouts results);

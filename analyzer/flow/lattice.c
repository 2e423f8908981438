#include "analyzer/flow/lattice.h"

enum {
  P = TM_ROW_MAJOR,
  T = TM_TRANSPOSED,
  O = TM_OUTER_PERMUTED,
  W = TM_WIDE_ROWS,
  H = TM_OUTER_GAPS,
  G = TM_GAPS,
  E = TM_BROADCAST,
  LAYOUTS = 7
};

// The result for each layout of the source. A permuted tensor with gaps is like both.
// clang-format off
static const TmLayouts results_of[][LAYOUTS] = {
    //                   P  T      O      W      H      G  E
    [TM_KEEPS] =        {P, T,     O,     W,     H,     G, E},
    [TM_KEEPS_ORDER] =  {P, T,     O,     P,     P,     P, P},
    [TM_PACKS] =        {P, P,     P,     P,     P,     P, P},
    [TM_MOVES_LAST] =   {T, T,     T,     T | G, T | G, G, E},
    [TM_MOVES_OUTER] =  {O, T,     O,     O | W, O | H, G, E},
    [TM_CUTS_FIRST] =   {P, T | G, O | H, W,     H,     G, E},
    [TM_CUTS_OUTER] =   {H, T | G, O | H, W,     H,     G, E},
    [TM_CUTS_LAST] =    {W, T | G, O | W, W,     W,     G, E},
    [TM_PICKS_FIRST] =  {P, T | G, O | W, W,     P,     G, E},
    [TM_SKIPS_LAST] =   {G, T | G, O | G, G,     G,     G, E},
    [TM_REPEATS_LAST] = {E, T | E, O | E, E,     E,     E, E},
};
// clang-format on

TmLayouts tm_layouts_before(TmEffect effect, TmLayouts results) {
  TmLayouts sources = 0;
  for (int i = 0; i < LAYOUTS; i++) sources |= (results_of[effect][i] & results ? 1 : 0) << i;
  return sources;
}

static int clamp_rank(int rank) { return rank < 0 ? 0 : rank > TM_MOST_RANK ? TM_MOST_RANK : rank; }

TmFacts tm_only_ranks(int least, int most) {
  TmFacts ranks = (2U << clamp_rank(most)) - (1U << clamp_rank(least));
  return (TM_NOTHING_KNOWN & ~TM_ANY_RANK) | (ranks << TM_RANK_SHIFT & TM_ANY_RANK);
}

int tm_least_rank(TmFacts facts) {
  return facts & TM_ANY_RANK ? __builtin_ctz(facts >> TM_RANK_SHIFT) : 0;
}

int tm_known_rank(TmFacts facts) {
  int least = tm_least_rank(facts);
  return facts >> TM_RANK_SHIFT == 1U << least && least < TM_MOST_RANK ? least : -1;
}

TmLayouts tm_layouts_of_rank(int rank) {
  static const TmLayouts layouts[] = {P, P | G | E, TM_ANY_LAYOUT & ~(O | H)};
  return rank < 3 ? layouts[rank] : TM_ANY_LAYOUT;
}

TmLayouts tm_possible_layouts(TmFacts facts) {
  return facts & TM_ANY_RANK
             ? facts & tm_layouts_of_rank(31 - __builtin_clz(facts >> TM_RANK_SHIFT))
             : 0;
}

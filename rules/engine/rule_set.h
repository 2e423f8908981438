// Sets of rules, by their positions in tm_rules.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { TM_MOST_RULES = 4096 };

// A vector, so that `|`, `&` and `~` work on it. Zero is the empty set.
typedef uint64_t TmRuleSet __attribute__((vector_size(TM_MOST_RULES / 8), aligned(8)));

// No set has the position -1.
static inline bool tm_set_has(const TmRuleSet *set, int position) {
  return position >= 0 && (*set)[position / 64] >> position % 64 & 1;
}
static inline void tm_set_add(TmRuleSet *set, int position) {
  (*set)[position / 64] |= 1ULL << position % 64;
}

// A rule's bit in the tags of a hit. Those past the first 63 share the last.
enum { TM_SHARED_TAG = 63 };
static inline uint64_t tm_tag_of(int position) {
  return 1ULL << (position < TM_SHARED_TAG ? position : TM_SHARED_TAG);
}

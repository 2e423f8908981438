// The prefilter: one quick pass over a file's identifiers, comments and strings included.
#pragma once

#include "analyzer/text/source.h"

// The words that make a file worth analysing, each with a set of bits that the caller chooses.
typedef struct TmWordSet TmWordSet;

TmWordSet *tm_word_set_new(void);
void tm_word_set_add(TmWordSet *set, TmStr word, uint64_t tags);            // borrows `word`
void tm_word_set_add_all(TmWordSet *set, const char *words, uint64_t tags); // space-separated
uint64_t tm_word_set_find(const TmWordSet *set, TmStr word);
void tm_word_set_free(TmWordSet *set);

typedef struct {
  TmSpan span;
  uint64_t tags;
} TmHit;

// A Bloom filter of a file's identifiers: it tells which files to open when a name is sought.
typedef struct {
  uint64_t *bits;
  uint32_t mask;
  bool is_borrowed;
} TmVocabulary;

// Appends each use of a word in `set` to the stb_ds array `hits`, and fills `vocabulary`.
// `set` and `hits` may be NULL, or `vocabulary` may.
void tm_scan_words(const TmSource *source, const TmWordSet *set, TmHit **hits,
                   TmVocabulary *vocabulary);

uint64_t tm_word_hash(TmStr word);
static inline uint64_t *tm_vocabulary_word(const TmVocabulary *vocabulary, uint64_t hash) {
  return &vocabulary->bits[hash & vocabulary->mask];
}
static inline uint64_t tm_vocabulary_bits(uint64_t hash) {
  uint64_t bits = 0;
  for (int shift = 58; shift >= 28; shift -= 6) bits |= 1ULL << (hash >> shift & 63);
  return bits;
}
static inline bool tm_vocabulary_may_have(const TmVocabulary *vocabulary, uint64_t hash) {
  return vocabulary->bits && !(~*tm_vocabulary_word(vocabulary, hash) & tm_vocabulary_bits(hash));
}
void tm_vocabulary_free(TmVocabulary *vocabulary);

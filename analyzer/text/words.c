#include "analyzer/text/words.h"

#include "base/bytes.h"

// Slots are sparse, so that most identifiers are dismissed by one byte.
enum { SLOTS = 1 << 14, BUCKETS = 1 << 10 };

typedef struct {
  TmStr word;
  uint64_t hash, tags;
  uint32_t next; // in its bucket, from 1
} Word;

struct TmWordSet {
  uint8_t taken[SLOTS];
  uint32_t first[BUCKETS];
  Word *words;
};

static uint64_t load(const char *at) {
  uint64_t bytes;
  memcpy(&bytes, at, sizeof bytes);
  return bytes;
}

// The middle of a long word is not hashed.
static inline uint64_t hash_ends(uint64_t head, uint64_t tail, size_t len) {
  uint64_t hash = head * 0x9E3779B97F4A7C15ULL + (tail ^ len) * 0xC2B2AE3D27D4EB4FULL;
  return hash ^ hash >> 32;
}

// Reads eight bytes at `at` however short the word is.
static inline uint64_t hash_padded(const char *at, size_t len) {
  size_t short_len = len < 8 ? len : 8, shift = 64 - 8 * short_len;
  return hash_ends(load(at) << shift >> shift, load(at + len - short_len) << shift >> shift, len);
}

uint64_t tm_word_hash(TmStr word) {
  if (word.len >= 8) return hash_padded(word.at, word.len);
  uint64_t bytes = 0;
  for (size_t i = word.len; i--;) bytes = bytes << 8 | (uint8_t)word.at[i];
  return hash_ends(bytes, bytes, word.len);
}

static size_t slot_of(uint64_t hash) { return hash >> 50; }

TmWordSet *tm_word_set_new(void) { return tm_alloc(sizeof(TmWordSet)); }

static Word *find(const TmWordSet *set, TmStr word, uint64_t hash) {
  for (uint32_t at = set->first[slot_of(hash) % BUCKETS]; at; at = set->words[at - 1].next)
    if (set->words[at - 1].hash == hash && tm_str_equal(set->words[at - 1].word, word))
      return &set->words[at - 1];
  return NULL;
}

void tm_word_set_add(TmWordSet *set, TmStr word, uint64_t tags) {
  uint64_t hash = tm_word_hash(word);
  Word *known = find(set, word, hash);
  if (known) {
    known->tags |= tags;
    return;
  }
  uint32_t *first = &set->first[slot_of(hash) % BUCKETS];
  arrput(set->words, ((Word){word, hash, tags, *first}));
  *first = arrlenu(set->words);
  set->taken[slot_of(hash)] = 1;
}

void tm_word_set_add_all(TmWordSet *set, const char *words, uint64_t tags) {
  for (TmStr rest = tm_str(words), word; tm_str_split(&rest, ' ', &word);)
    tm_word_set_add(set, word, tags);
}

uint64_t tm_word_set_find(const TmWordSet *set, TmStr word) {
  uint64_t hash = tm_word_hash(word);
  const Word *entry = set->taken[slot_of(hash)] ? find(set, word, hash) : NULL;
  return entry ? entry->tags : 0;
}

void tm_word_set_free(TmWordSet *set) {
  if (set) arrfree(set->words);
  free(set);
}

// One bit for each of 64 bytes: set for the ASCII bytes of identifiers.
static inline uint64_t word_bits(const char *at) {
  uint64_t bits = 0;
  for (int i = 0; i < 64; i += sizeof(TmBytes))
    bits |= (uint64_t)tm_byte_mask(tm_word_bytes(tm_load_bytes(at + i))) << i;
  return bits;
}

#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
__attribute__((target_clones("arch=x86-64-v3", "default")))
#endif
void tm_scan_words(const TmSource *source, const TmWordSet *set, TmHit **hits,
                   TmVocabulary *vocabulary) {
  uint64_t unused;
  TmVocabulary filter = {.bits = &unused};
  if (vocabulary) {
    uint32_t words = 32;
    while (words < source->size / 192) words *= 2;
    filter = *vocabulary = (TmVocabulary){tm_alloc(words * sizeof(uint64_t)), words - 1, false};
  }
  unused = 0;

  // Finding a chunk's word edges first and hashing afterwards keeps both loops predictable.
  enum { CHUNK = 4096, BATCH = 16 };
  uint32_t edges[CHUNK + BATCH + 2];
  size_t count = 0;
  uint64_t carry = 0;
  for (uint32_t block = 0; block <= source->size;) {
    for (uint32_t stop = block + CHUNK; block < stop && block <= source->size; block += 64) {
      uint64_t bits = word_bits(source->text + block);
      uint64_t changes = bits ^ (bits << 1 | carry);
      size_t next = count + __builtin_popcountll(changes);
      // Writing a few too many costs less than guessing wrongly where the loop ends.
      for (; count < next; count += BATCH)
        for (int i = 0; i < BATCH; i++, changes &= changes - 1)
          edges[count + i] = block + __builtin_ctzll(changes | 1ULL << 63);
      count = next;
      carry = bits >> 63;
    }
    for (size_t i = 0; i + 1 < count; i += 2) {
      TmStr word = {source->text + edges[i], edges[i + 1] - edges[i]};
      uint64_t hash = hash_padded(word.at, word.len);
      *tm_vocabulary_word(&filter, hash) |= tm_vocabulary_bits(hash);
      const Word *entry = set && set->taken[slot_of(hash)] ? find(set, word, hash) : NULL;
      if (entry) arrput(*hits, ((TmHit){{edges[i], edges[i + 1]}, entry->tags}));
    }
    if (count % 2) edges[0] = edges[count - 1];
    count %= 2;
  }
}

void tm_vocabulary_free(TmVocabulary *vocabulary) {
  if (!vocabulary->is_borrowed) free(vocabulary->bits);
  vocabulary->bits = NULL;
}

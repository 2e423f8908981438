#include "base/memo.h"

#include <uthash.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

typedef struct {
  const void *question, *subject;
  XXH128_hash_t text;
} Key;

typedef struct TmMemoEntry {
  Key key;
  TmAnswer answer;
  UT_hash_handle hh;
} Entry;

TmAnswer *tm_memo(TmMemo *memo, const char *question, const void *subject, TmStr text) {
  Key key = {question, subject, XXH3_128bits(text.len ? text.at : "", text.len)};
  Entry *entry;
  unsigned hash = key.text.low64 +
                  ((uintptr_t)question + (uintptr_t)subject) * 0x9E3779B97F4A7C15ULL / UINT32_MAX;
  HASH_FIND_BYHASHVALUE(hh, memo->entries, &key, sizeof key, hash, entry);
  if (!entry) {
    entry = TM_NEW(&memo->arena, Entry);
    entry->key = key;
    HASH_ADD_BYHASHVALUE(hh, memo->entries, key, sizeof key, hash, entry);
  }
  return &entry->answer;
}

void tm_memo_free(TmMemo *memo) {
  HASH_CLEAR(hh, memo->entries);
  tm_arena_free(&memo->arena);
}

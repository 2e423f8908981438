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
  HASH_FIND(hh, memo->entries, &key, sizeof key, entry);
  if (!entry) {
    entry = TM_NEW(&memo->arena, Entry);
    entry->key = key;
    HASH_ADD(hh, memo->entries, key, sizeof key, entry);
  }
  return &entry->answer;
}

void tm_memo_free(TmMemo *memo) {
  HASH_CLEAR(hh, memo->entries);
  tm_arena_free(&memo->arena);
}

// Remembers answers, so that a question which each of many sites asks is worked out once.
#pragma once

#include "base/text.h"

typedef struct {
  bool is_known;
  bool yes;
  const void *found;
} TmAnswer;

// A zeroed memo is ready for use.
typedef struct {
  struct TmMemoEntry *entries;
  TmArena arena;
} TmMemo;

// The place for the answer to `question` about `subject` and `text`. The first two count by
// address.
TmAnswer *tm_memo(TmMemo *memo, const char *question, const void *subject, TmStr text);
void tm_memo_free(TmMemo *memo);

static inline bool tm_remember(TmAnswer *answer, bool yes) {
  answer->is_known = true;
  return answer->yes = yes;
}

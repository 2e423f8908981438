// A file on its way through passes of edits. Nothing is written here: see save.h.
#pragma once

#include "rewriters/fix.h"

typedef struct {
  TmSpan before, after;
} TmChangedSpan;

typedef struct {
  TmSource *original, *current; // the same until an edit is made
  TmChangedSpan *changes;       // stb_ds array, from the original to the current text
} TmRewrite;

// Takes over `source`.
TmRewrite tm_rewrite_begin(TmSource *source);
void tm_rewrite_free(TmRewrite *rewrite);

// The text that sorted edits would give, or NULL if it parses worse than the current one.
TmSource *tm_rewrite_try(const TmRewrite *rewrite, const TmEdit *edits);
// Makes the result of tm_rewrite_try current.
void tm_rewrite_accept(TmRewrite *rewrite, TmSource *result, const TmEdit *edits);

// Goes back to the original.
void tm_rewrite_undo(TmRewrite *rewrite);

static inline bool tm_rewrite_is_changed(const TmRewrite *rewrite) {
  return rewrite->current != rewrite->original;
}

// Runs the rules on one file.
#pragma once

#include "rules/engine/rule.h"

// The words of the selected rules, tagged with their bits.
TmWordSet *tm_trigger_words(const TmSettings *settings);

// What one thread needs to lint. Everything is borrowed.
typedef struct {
  const TmSettings *settings;
  const TmWordSet *words;
  TmLibrary *library;
  TmCodebase *codebase;
  TmClang *clang; // NULL if it is never asked
} TmLinter;

// Fills the empty stb_ds array `hits` with the trigger words that are worth a look, and leaves it
// NULL if there are none. `vocabulary` may be NULL.
void tm_find_hits(const TmLinter *linter, const TmSource *source, TmHit **hits,
                  TmVocabulary *vocabulary);

// Whether the file needs a look even if it has no hits.
bool tm_wants_file(const TmSettings *settings, const TmSource *source);

// `hits` come from tm_find_hits. `clang` may be NULL.
TmReport tm_lint(const TmLinter *linter, TmSource *source, const TmHit *hits, TmClangFile *clang);

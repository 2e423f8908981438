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
  TmClang *clang; // NULL if it is never asked
} TmLinter;

// `hits` come from tm_scan_words. `clang` may be NULL.
TmReport tm_lint(const TmLinter *linter, TmSource *source, const TmHit *hits, TmClangFile *clang);

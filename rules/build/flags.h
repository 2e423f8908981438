// Compiler flags in the strings of a Python file that builds an extension.
#pragma once

#include "rules/engine/rule.h"

// A Python file that names this builds an extension.
#define TM_BUILDER "cpp_extension"

// Calls `check` on each string of the file, with the lint's unit set to the one that holds it.
// Does nothing unless `word` is the file's first TM_BUILDER.
void tm_each_build_string(TmLint *lint, const TmToken *word,
                          void (*check)(TmLint *, const TmToken *));
// Without its quotes.
TmStr tm_string_content(const TmSource *source, const TmToken *string);
// Takes a string out of its list of flags, with the one before it if that is one of `options`.
void tm_remove_flag(TmLint *lint, const TmToken *string, const char *options, TmFinding *finding);

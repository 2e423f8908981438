// A place in the code that an entry of a table describes.
#pragma once

#include "analyzer/syntax/phrase.h"
#include "rules/table/table.h"

typedef struct {
  const TmPattern *pattern;
  TmPhrase name;         // as it is spelled here; for a method, without its object
  const TmToken *open;   // the call's parenthesis, or NULL
  const char *full_name; // through imports and namespaces
  const char *doubt;     // why this may be something else, or NULL
} TmMatch;

// The entry of the running rule that holds for an included header, or NULL.
const TmEntry *tm_entry_of_header(const TmLint *lint, TmStr header);
// Writes what the entry asks for, if anything.
void tm_rewrite_match(TmLint *lint, const TmMatch *match, TmFix *fix);
// Its parts for `expands-to`, `printf-format` and `needs-integers`.
void tm_check_statement(TmLint *lint, const TmMatch *match, TmFix *fix);
void tm_rewrite_printf_format(TmLint *lint, const TmMatch *match, TmFix *fix);
void tm_check_integers(TmLint *lint, const TmMatch *match, TmFix *fix);

// Whether the match is a method of what the entry's `receiver` asks for.
TmCertainty tm_receiver_fits(TmLint *lint, const TmMatch *match);
// Whether this file or a header of the project that it includes defines the name: as a method, or
// else as a function, macro or type.
bool tm_project_defines(TmLint *lint, TmStr name, bool as_method);

// A place in the code that an entry of a table describes.
#pragma once

#include "analyzer/syntax/phrase.h"
#include "rules/table/table.h"

typedef struct {
  const TmPattern *pattern;
  TmPhrase name;         // as it is spelled here; for a method, without its object
  const TmToken *open;   // the call's parenthesis, or NULL
  const char *full_name; // through imports and namespaces
  const TmToken *import; // the statement that holds the name, or NULL
  const char *doubt;     // why this may be something else, or NULL
} TmMatch;

// The entry of the running rule that holds for an included header, or NULL.
const TmEntry *tm_entry_of_header(const TmLint *lint, TmStr header);
// The header is included before `offset`, or an include that is there is about to be renamed to it.
bool tm_will_be_included(TmLint *lint, const char *header, uint32_t offset);
// Writes what the entry asks for, if anything.
void tm_rewrite_match(TmLint *lint, const TmMatch *match, TmFix *fix);
// Its parts for `expands-to`, `printf-format` and `needs-integers`.
void tm_check_statement(TmLint *lint, const TmMatch *match, TmFix *fix);
void tm_rewrite_printf_format(TmLint *lint, const TmMatch *match, TmFix *fix);
void tm_check_integers(TmLint *lint, const TmMatch *match, TmFix *fix);

// Whether a call is one that the entry's `parameters`, `values` and `keeps` describe.
bool tm_template_fits(TmLint *lint, const TmMatch *match);
void tm_write_template(TmLint *lint, const TmMatch *match, TmFix *fix);
// The entry's `write` for a symbol.
const char *tm_symbol_code(TmLint *lint, const TmMatch *match, TmFix *fix);

// Whether a parameter or a variable of the Python function hides an import.
bool tm_is_local_name(const TmLint *lint, TmStr name);
// Whether an imported name is also assigned, defined or imported from elsewhere, as in a fallback.
bool tm_is_bound_twice(const TmLint *lint, const TmAlias *alias, uint32_t offset);
// How to spell a full Python name in the match's place. It gets the import that it needs, which is
// `from a import b` if `is_bare`.
const char *tm_python_spelling(TmLint *lint, const TmMatch *match, const char *name, bool is_bare,
                               TmFix *fix);
// Withholds a fix that writes a builtin, such as `int`, where the name means something else.
void tm_check_builtin(TmLint *lint, const TmMatch *match, TmStr name, TmFix *fix);
// The `import` or `from` that starts the statement around a token, or NULL.
const TmToken *tm_import_around(const TmLint *lint, const TmToken *token);
// The full name that a word of an import stands for, or NULL.
const char *tm_imported_name(TmLint *lint, const TmToken *statement, const TmToken *word);
// For a match within an import.
void tm_rewrite_import(TmLint *lint, const TmMatch *match, TmFix *fix);

// Whether the match is a method of what the entry's `receiver` asks for.
TmCertainty tm_receiver_fits(TmLint *lint, const TmMatch *match);
// Whether this file or a header of the project that it includes defines the name: as a method, or
// else as a function, macro or type.
bool tm_project_defines(TmLint *lint, TmStr name, bool as_method);

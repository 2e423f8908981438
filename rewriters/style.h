// Builds edits that follow the layout of the code around them.
#pragma once

#include "analyzer/syntax/model.h"
#include "rewriters/fix.h"

// Where edits go, and the code that they change.
typedef struct {
  TmFix *fix;
  const TmUnit *unit;
  TmArena *arena; // for their text
} TmEditor;

void tm_edit_replace(TmEditor editor, TmSpan span, const char *text);
// Adds a last argument. `keyword` may be NULL.
void tm_edit_append_argument(TmEditor editor, const TmNode *call, const char *keyword,
                             const char *value);
// Removes a statement, and its line if nothing else is there.
void tm_edit_delete_statement(TmEditor editor, TmSpan statement);
// The same in Python, which leaves a `pass` where a statement is needed.
void tm_edit_delete_python_statement(TmEditor editor, TmTokenRange statement);
// Removes a run of items, with a comma, from a Python list or import.
void tm_edit_remove_items(TmEditor editor, TmTokenRange items);
// Adds a statement before another, on a line of its own.
void tm_edit_insert_line(TmEditor editor, uint32_t before, const char *text);
// Adds a statement after another, on a line of its own.
void tm_edit_append_line(TmEditor editor, TmSpan statement, const char *text);
// The comments in `span`, each followed by what starts the next statement at that place.
const char *tm_comments_within(TmEditor editor, TmSpan span, uint32_t place);

// Whether a preprocessor line lies inside `span`.
bool tm_has_directive(const TmUnit *unit, TmSpan span);

// Edits of #include lines, and the #if groups that decide where they hold.
#pragma once

#include "rewriters/style.h"

// An include of the outline, without its quotes or angle brackets.
static inline TmSpan tm_header_span(TmSpan include) {
  return (TmSpan){include.start + 1, include.end - 1};
}

// Whether `header` is included before `offset`, in every build that compiles the code there.
bool tm_is_included(const TmOutline *outline, const char *header, uint32_t offset);
// Includes `header` for the code at `offset`.
void tm_edit_add_include(TmEditor editor, const char *header, uint32_t offset);
// `include` is one of the outline's. Its line goes if `header` is NULL or is included already.
void tm_edit_replace_include(TmEditor editor, TmSpan include, const char *header);

// Whether an #if that names a version or tests for a header or a name guards `offset`.
bool tm_is_under_version_test(const TmOutline *outline, uint32_t offset);

// Writes a unit out in the plainest form that means the same, for tree-sitter to parse: one
// function, without comments, string contents, directives or the macro habits that derail it.
#pragma once

#include "analyzer/outline.h"
#include "analyzer/words.h"

// The condition of the `if` that stands for an #if.
#define TM_PREPROCESSOR_CONDITION "$if"

typedef struct {
  char *text;       // a buffer
  uint32_t *origin; // for each of its bytes, an offset in the source
  TmSpan *names;    // in `text`: each identifier and chain
} TmRendering;

// Returns false if Python is indented past the limit.
bool tm_render(const TmUnit *unit, const TmWordSet *keywords, TmRendering *out);

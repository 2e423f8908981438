// The protocol counts lines from 0, and columns in UTF-16 code units.
#pragma once

#include "analyzer/text/source.h"
#include "base/json.h"

// Set `source` and zero the rest. It remembers its place, so that a long line is counted once.
typedef struct {
  TmSource *source;
  uint32_t line, offset, character;
} TmCursor;

json_t *tm_lsp_range(TmCursor *cursor, TmSpan span);
// A position past the end of its line or of the text stands for that end.
uint32_t tm_lsp_offset(TmSource *source, const json_t *position);
// An empty range at a character's column in a line of some other file.
json_t *tm_lsp_range_in_line(const char *line, TmPosition position);

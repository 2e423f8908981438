// The code around a finding, from tokens alone.
#pragma once

#include "analyzer/syntax/outline.h"

// Set `source` and zero the rest. The file is read into tokens on first use.
typedef struct {
  TmSource *source;
  TmSource *code; // what a notebook or another host holds; the outlines are then of this
  TmOutline *outline;
  TmOutline *inner; // the embedded code or #if arm that was last looked into
} TmLocator;

void tm_locator_free(TmLocator *locator);

typedef struct {
  TmSpan call;      // the name with its arguments
  TmSpan statement; // without any block that it opens
} TmExtent;

TmExtent tm_extent(TmLocator *locator, TmSpan name);
// Whether `offset` lies in no token.
bool tm_is_in_comment(TmLocator *locator, uint32_t offset);

// What tells a finding from the others of its rule and file, wherever its lines move and however
// they are wrapped. Neither string holds a control character.
typedef struct {
  const char *function; // "-" outside any
  const char *code;
} TmAnchor;

TmAnchor tm_anchor(TmLocator *locator, TmArena *arena, TmSpan name);
// Whether the file defines an anchor's function.
bool tm_defines_function(TmLocator *locator, TmArena *arena, const char *function);

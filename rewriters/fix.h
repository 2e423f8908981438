// A proposed change to a file, and how far it can be trusted.
#pragma once

#include "analyzer/text/source.h"

typedef struct {
  TmSpan span;
  const char *text;
} TmEdit;

typedef enum {
  TM_FIX_SAFE,
  TM_FIX_IF_STRIDED, // safe for ordinary strided tensors
  TM_FIX_UNSAFE,     // may change behaviour
  TM_FIX_NONE,       // cannot be written
} TmGrade;

typedef struct {
  TmGrade grade;
  const char *reason; // why it is not safe
  TmEdit *edits;      // stb_ds array; they are applied together or not at all
} TmFix;

// Lowers the grade. The first reason for the lowest grade stays.
static inline void tm_withhold(TmFix *fix, TmGrade grade, const char *reason) {
  if (grade <= fix->grade) return;
  fix->grade = grade;
  fix->reason = reason;
}

// Adds a fix's edits to the sorted stb_ds array `merged`, unless one overlaps another that is
// there. An edit that is there already is not added twice.
bool tm_merge_edits(TmEdit **merged, const TmEdit *edits);
// Appends `range` of the source to a buffer, with those of the sorted edits that lie in it applied.
void tm_apply_edits(char **buffer, const TmSource *source, TmSpan range, const TmEdit *edits);

// Comments that switch a rule off: tensormod's own, clang-tidy's NOLINT and flake8's noqa.
#pragma once

#include "rules/engine/locator.h"

// One rule's name in such a comment.
typedef struct {
  TmStr rule;
  TmSpan span;          // of the name, or of the marker if it lists none
  uint32_t first, last; // the lines that it covers
  bool is_used;
} TmSuppression;

bool tm_may_have_suppressions(const TmSource *source);
// An stb_ds array. Other tools' rules are left out.
TmSuppression *tm_read_suppressions(TmLocator *locator);

// A finding, for the filters that decide whether it is shown.
typedef struct {
  const char *rule;
  TmSpan span; // in the locator's source
  bool is_hidden;
} TmCandidate;

// Hides the candidates (an stb_ds array in source order) that a comment covers. Returns how many.
size_t tm_suppress(TmLocator *locator, TmSuppression *suppressions, TmCandidate *candidates);

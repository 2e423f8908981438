// Takes out the findings that the user has asked not to see, before any of them is shown or fixed.
#pragma once

#include "rewriters/rewrite.h"
#include "rules/engine/rule.h"

typedef struct {
  size_t suppressed, baselined;
} TmHiddenCounts;

// `report` is about the rewrite's current text. Each finding is judged where it stood in the
// original, so that no fix brings a hidden one to light. Also adds the unused suppressions and sets
// the user's severities.
TmHiddenCounts tm_filter(const TmSettings *settings, const TmRewrite *rewrite, TmReport *report);

// Whether the file needs a look although it has no trigger word.
bool tm_may_have_unused_suppressions(const TmSettings *settings, const TmSource *source);

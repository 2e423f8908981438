#pragma once

#include "rules/engine/rule.h"

// The arguments of `Resize` or `ResizeLike` as the `int64_t` list that `Output` takes.
// Lowers the fix's grade if their types had to be guessed.
const char *tm_spell_sizes(TmLint *lint, TmFix *fix, const TmNode *resize);

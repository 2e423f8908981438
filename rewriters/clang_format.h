// The project's own clang-format, on the lines that a rewrite has changed.
#pragma once

#include "rewriters/rewrite.h"

// Runs $TENSORMOD_CLANG_FORMAT, or clang-format. A file that no .clang-format covers stays as it
// is. Returns false with `err` set, and the rewrite as it was, if the formatter fails.
bool tm_clang_format(TmRewrite *rewrite, TmError *err);

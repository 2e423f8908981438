#pragma once

#include "rewriters/rewrite.h"

// Appends a unified diff of the rewrite to a buffer. `git apply` takes it in the folder that
// `path` is relative to.
void tm_append_patch(char **buffer, const TmRewrite *rewrite, const char *path);

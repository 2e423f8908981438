#pragma once

#include "base/text.h"

// Runs git on the checkout that holds `folder`, whichever one the environment names, and appends
// what it prints to the buffer `output`. `argv` starts with "git". Returns false with git's first
// line of complaint in `err`, which is empty if it failed without one.
bool tm_git(const char *folder, const char *const *argv, char **output, TmError *err);

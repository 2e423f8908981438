// PyTorch's own tree, which defines the names that other code only uses.
#pragma once

#include "analyzer/meaning/analysis.h"

// The release of the PyTorch checkout that holds `path`, or 0 if it lies in none.
TmRelease tm_checkout_release(const char *path);
// Reads "2.10" or "1.9.0a0". Returns 0 for anything else.
TmRelease tm_read_release(const char *text);

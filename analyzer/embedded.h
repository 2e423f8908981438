// Code of one language inside a file of another.
#pragma once

#include "analyzer/outline.h"

// The TorchScript in the C++ raw string that holds `offset`, or NULL. The caller frees it.
TmOutline *tm_embedded_outline(TmOutline *outer, uint32_t offset);

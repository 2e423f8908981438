// Tells generated C++ from what a person has written or edited beside it.
#pragma once

#include "analyzer/text/source.h"

// Puts the code between two comments, the first with a checksum of its tokens.
const char *tm_seal_code(TmArena *arena, const char *code);
// The sealed code that still fits its checksum, as an stb_ds array. Reformatting does no harm.
TmSpan *tm_sealed_spans(const TmSource *source);

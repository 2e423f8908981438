// Code of one language inside a file of another.
#pragma once

#include "analyzer/syntax/outline.h"

// The TorchScript in the C++ raw string that holds `offset`, or NULL. The caller frees it.
TmOutline *tm_embedded_outline(TmOutline *outer, uint32_t offset);

typedef enum { TM_NOTEBOOK, TM_FORMULAS, TM_CMAKE } TmHostKind;
TmHostKind tm_host_kind(const TmSource *host);

// A notebook's cells, the formulas of derivatives.yaml or CMake's commands, as a source of their
// own that borrows `host`. NULL if that is not of language TM_HOST, or cannot be read: then
// `*problem` says why. `problem` may be NULL.
TmSource *tm_hosted_code(const TmSource *host, const char **problem);
// Where a span of hosted code lies in its host.
TmSpan tm_host_span(const TmSource *code, TmSpan span);
// The first byte of hosted code that lies at or after an offset of its host.
uint32_t tm_hosted_offset(const TmSource *code, uint32_t offset);
// Code as it must be written at that place in the host.
const char *tm_host_text(TmArena *arena, const TmSource *code, uint32_t offset, const char *text);

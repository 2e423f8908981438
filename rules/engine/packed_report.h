// A file's report as bytes, for the cache.
#pragma once

#include "rules/engine/rule.h"

// Appends to a buffer.
void tm_pack_report(char **buffer, const TmReport *report);
TmReport tm_unpack_report(TmStr bytes);
// Whether it has no findings.
static inline bool tm_is_packed_clean(TmStr bytes) { return bytes.len == sizeof(uint32_t); }

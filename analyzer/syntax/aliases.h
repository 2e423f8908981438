// Looks names up among a file's imports and `using` declarations, of which a notebook or a
// generated file has thousands.
#pragma once

#include "analyzer/syntax/outline.h"

// The aliases of one name in one scope, in source order.
typedef struct TmAliasGroup {
  const TmAlias *const *aliases;
  size_t count;
  const struct TmAliasGroup *outer; // of that name in the scope around, or NULL
} TmAliasGroup;

// Those of the innermost scope around `offset` that has any, or NULL.
const TmAliasGroup *tm_aliases_at(const TmOutline *outline, TmStr name, uint32_t offset);
// Whether `using namespace target` or `from target import *` holds at `offset`.
bool tm_has_star(const TmOutline *outline, const char *target, uint32_t offset);
// The import or alias that gives `name` its meaning at `offset`, or NULL.
const TmAlias *tm_alias_at(const TmOutline *outline, TmStr name, uint32_t offset);

// Whose name is it: resolution through namespaces, `using`, imports and aliases.
#pragma once

#include "analyzer/analysis.h"

// The full name of a Python name or attribute chain, such as "torch.nn.functional.relu", or NULL
// if it starts at a local. Names that were not imported stay as written.
const char *tm_python_name(TmAnalysis *analysis, const TmUnit *unit, const TmNode *node);
// The module in a full name: `a.b` of `a.b.c`, and `.` of `.c`.
TmStr tm_python_module_of(TmStr name);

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
// A name for the `torch` module that holds at `node`, or an empty string.
TmStr tm_torch_module_name(const TmUnit *unit, const TmNode *node);
// Whether the file includes or imports PyTorch or Caffe2, or spells their namespaces.
bool tm_uses_torch(const TmOutline *outline);

typedef struct {
  TmCertainty is_torch;
  TmStr name;     // of the function, whatever it is called here
  bool is_native; // spelled through at::native
} TmCallee;

// Whether a call is of a free function of PyTorch, going by its spelling alone.
TmCallee tm_spelled_callee(TmAnalysis *analysis, const TmUnit *unit, const TmNode *call);
// The same, but settles an unqualified C++ call by the project's own definitions, by
// argument-dependent lookup and by Clang.
TmCallee tm_callee(TmAnalysis *analysis, TmUnit *unit, const TmNode *call);

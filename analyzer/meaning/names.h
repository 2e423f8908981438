// Whose name is it: resolution through namespaces, `using`, imports and aliases.
#pragma once

#include "analyzer/meaning/analysis.h"
#include "analyzer/syntax/aliases.h"

// The full name of a Python name or attribute chain, such as "torch.nn.functional.relu", or NULL
// if it starts at a local. Names that were not imported stay as written.
const char *tm_python_name(TmAnalysis *analysis, const TmUnit *unit, const TmNode *node);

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

// Whether the names of C++ namespace `space` are visible without qualification.
bool tm_sees_space(const TmUnit *unit, uint32_t offset, const char *space);
bool tm_is_inside_space(const char *space, const char *outer);
static inline bool tm_is_torch_space(TmStr space) {
  return tm_str_in(space, "at torch at::native");
}

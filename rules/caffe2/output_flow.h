// Follows one output from `Output(i)` through its resizes to `mutable_data<T>()`.
#pragma once

#include "rules/engine/rule.h"

enum { TM_MOST_RESIZES = 60 };

typedef struct {
  const TmNode *call;
  const TmNode *statement;  // the one to replace: the `if (Y != &X)` guard, if there is one
  const TmNode *allocation; // the first `mutable_data` or `raw_mutable_data` after it, or NULL
} TmResize;

typedef struct {
  const TmNode *output;  // the `Output` call
  const TmNode *binding; // the declaration or assignment, or NULL for `Output(i)->Resize(...)`
  const TmVariable *variable;

  // What tm_follow_output finds.
  TmResize resizes[TM_MOST_RESIZES]; // those that can be the first
  size_t count;
  bool is_used_early; // before a resize, or on a path without one
  TmFix verdict;      // a grade and its reason, without edits
} TmOutputFlow;

// Fills in the first three fields for the tensor that `resize` is called on. Returns false if
// that is not an operator's output.
bool tm_find_output(const TmUnit *unit, const TmNode *resize, TmOutputFlow *flow);
void tm_follow_output(TmLint *lint, TmOutputFlow *flow);
// The statement in a block that holds `node`.
const TmNode *tm_statement_of(const TmNode *node);

// Whether code between a resize and its allocation can tell that an input has been retyped or
// reallocated already. `node` is any node there; returns the reason, or NULL.
const char *tm_input_hazard(TmLint *lint, const TmOutputFlow *flow, const TmResize *resize,
                            const TmNode *node);

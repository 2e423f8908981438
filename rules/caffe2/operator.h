// What a Caffe2 operator's code and registration say about it.
#pragma once

#include "rules/engine/rule.h"

// Whether `node` is the operator's own `Output(i)` or `Output(i, DEVICE)`, giving a tensor.
bool tm_is_plain_output(const TmUnit *unit, const TmNode *node);
// The `Input(i)` call that an expression stands for, through variables, or NULL.
const TmNode *tm_input_behind(const TmNode *node);

static inline bool tm_is_shape_query(const TmNode *call) {
  return tm_is_call(call, "numel size sizes dim dims dim32 ndim size_from_dim size_to_dim "
                          "size_between_dim canonical_axis_index");
}

// Whether the unit's class is exported to c10.
bool tm_is_exported_to_c10(TmLint *lint);
// False only if the schema of every name that the class is registered under forbids the pair.
// Either index may be NULL if it is not known.
bool tm_may_run_in_place(TmLint *lint, const TmNode *input_index, const TmNode *output_index);

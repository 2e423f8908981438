// What PyTorch's functions and methods do to layout, by name. tests/test_operators.c checks each
// row on real PyTorch.
#pragma once

#include "base/text.h"

#define TM_LIKE_OPERATORS                                                                          \
  "empty_like zeros_like ones_like full_like rand_like randn_like randint_like"

typedef enum {
  TM_API_NONE,
  // These give a tensor.
  TM_API_FACTORY,     // new and contiguous
  TM_API_FACTORY_1D,  // the same, with one dimension
  TM_API_LIKE,        // new, with its source's strides
  TM_API_CLONE,       // the same, with its values
  TM_API_CONVERT,     // its source, or a copy with the same strides
  TM_API_ELEMENTWISE, // new, with the strides of its operands
  TM_API_COMPUTE,     // new and contiguous, whatever its operands are
  TM_API_BY_COLUMNS,  // new matrices, column-major as LAPACK leaves them
  TM_API_OTHER,       // in a layout that depends on more than we follow
  TM_API_DENSIFY,     // the same, but strided whatever its source was
  TM_API_CONTIGUOUS,  // its source, or a contiguous copy
  TM_API_RESHAPE,     // a view, or a contiguous copy
  TM_API_VIEW,        // a view, or an error
  TM_API_PERMUTE,     // a view with its dimensions in another order
  TM_API_PART,        // a view of some elements, in the same order
  TM_API_EXPAND,      // a view that repeats elements
  TM_API_ALIAS,       // a view of all elements, in the same order
  TM_API_LAST_TENSOR = TM_API_ALIAS,
  // These do not.
  TM_API_SPLIT,  // several parts
  TM_API_SORT,   // values and indices, new and in their source's order
  TM_API_SELECT, // the same, but contiguous
  TM_API_POINTER,
  TM_API_ACCESSOR,
  TM_API_STRIDE,
  TM_API_SIZE,
  TM_API_COUNT, // of elements
  TM_API_RANK,
  TM_API_OPTIONS,
  TM_API_PROPERTY, // says nothing of layout
  TM_API_KINDS,
} TmApi;

TmApi tm_api(TmStr name);
const char *tm_api_names(TmApi api); // space-separated

// The methods that throw on every sparse and mkldnn tensor, from PyTorch 1.13 on. `contiguous` and
// `is_contiguous` are not among them: 1.13 takes sparse tensors there.
extern const char tm_strided_only_methods[];
bool tm_is_strided_only(TmStr name);

// `add_` and `zero_`, but not `__init__`.
static inline bool tm_is_in_place(TmStr name) {
  return tm_str_ends(name, "_") && !tm_str_ends(name, "__");
}

// The edits that layout fixes are made of, in either language. Each returns false, and writes
// nothing, where the code has no room for it.
#pragma once

#include "rules/engine/rule.h"

typedef struct {
  TmLint *lint;
  TmFix *fix;
  bool needs_only_last_stride; // so a check asks for no more
} TmMender;

// Whether the function works on `torch::stable::Tensor`, which has few methods and takes no format.
bool tm_mends_stable_code(TmMender mender);
// The stable `empty_like(x)` becomes `new_empty(x, x.sizes())`.
bool tm_allocate_with_sizes(TmMender mender, const TmNode *call);
// `x` becomes `x.contiguous()`.
bool tm_pack_in_place(TmMender mender, const TmNode *tensor);
// Rebinds a variable to a packed tensor before anything depends on its layout.
bool tm_pack_variable(TmMender mender, const TmNode *name);
// Asserts that the tensor is contiguous, before its statement.
bool tm_check_before(TmMender mender, const TmNode *tensor);
// Runs a statement on a packed copy of the tensor, and copies that back.
bool tm_write_through_copy(TmMender mender, const TmNode *tensor);
// The code makes a copy of `tensor` itself, and writes to it at `offset`.
bool tm_copy_back(TmMender mender, const TmNode *tensor, uint32_t offset);
// Gives a temporary tensor a name that lives as long as the pointer that is kept at `offset`.
bool tm_hold_copy(TmMender mender, const TmNode *tensor, uint32_t offset);

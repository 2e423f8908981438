// Finds writes that were harmless with ATen, and are not with the stable ABI.
#pragma once

#include "rules/engine/rule.h"

// `call` is one of `torch::stable::parallel_for`.
void tm_check_parallel_writes(TmLint *lint, const TmNode *call);
void tm_check_write_through_const(TmLint *lint, const TmNode *node);

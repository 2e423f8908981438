// Whether code can be moved, repeated or dropped.
#pragma once

#include "analyzer/syntax/model.h"

// Whether something between two nodes gives a name in `expression` another value or meaning.
bool tm_changes_between(const TmNode *expression, const TmNode *from, const TmNode *to);
// Whether the code only reads: it assigns nothing, and calls only queries such as `size`.
bool tm_only_reads(const TmNode *node);
// Whether a `return`, `throw`, jump or returning macro lies between two nodes.
bool tm_exits_between(const TmNode *from, const TmNode *to);

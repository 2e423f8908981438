// Whether a tensor is of the ordinary kind, for the calls that the layout analysis does not trace.
#pragma once

#include "rules/engine/rule.h"

// Whether the function makes the tensor with a dense factory or uses it as only a strided one
// allows.
bool tm_is_shown_strided(const TmNode *tensor);

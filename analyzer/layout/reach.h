// Whether Python can reach a C++ function through a binding.
#pragma once

#include "analyzer/flow/summary.h"

// With `without_guard`, only by a path on which nothing chooses the device.
bool tm_is_reached_from_python(TmSummaries *summaries, const TmFunction *function,
                               bool without_guard);

#pragma once

#include "rules/caffe2/output_flow.h"

// Builds the one fix that rewrites all of an output's resizes and its declaration.
void tm_rewrite_output(TmLint *lint, const TmOutputFlow *flow, TmFix *fix);

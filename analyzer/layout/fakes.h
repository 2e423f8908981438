// Compares the strides that an operator's fake kernel promises with those of the real one.
#pragma once

#include "analyzer/layout/layout.h"

// Appends a bug for each result of the module's fakes that differs. Its site is the fake's
// allocation, and its use the real one.
void tm_compare_fakes(TmSummaries *summaries, const TmModule *module, TmBug **bugs);

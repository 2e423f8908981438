#pragma once

#include "analyzer/meaning/names.h"

// As tm_spelled_callee, but settles an unqualified C++ call by the project's own definitions, by
// argument-dependent lookup and by Clang.
TmCallee tm_callee(TmAnalysis *analysis, TmUnit *unit, const TmNode *call);

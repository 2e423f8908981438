// Ports calls of TH's BLAS, whose matrices are column-major pointers.
#pragma once

#include "rules/engine/rule.h"

// Writes the fix if `word` names such a call, and its arguments allow one.
void tm_port_th_blas(TmLint *lint, const TmToken *word, TmFix *fix);

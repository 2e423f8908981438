// Finds what is wrong in how a file registers functions that take the stable ABI's tensors.
#pragma once

#include "rules/engine/rule.h"

void tm_check_stable_registrations(TmLint *lint);

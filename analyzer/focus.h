// Parsing is most of a run's time, and most of a long function has no bearing on its few sites.
#pragma once

#include "analyzer/outline.h"

// The unit, or a copy of it without the simple statements that name neither the tensors of the
// calls at `sites` (an stb_ds array of sorted offsets) nor what they come from or go into.
// Branches, loops and exits all stay, and so does everything in a function that reaches raw memory.
TmUnit *tm_unit_focused(TmUnit *unit, const uint32_t *sites);

// Who calls a function, across files, languages and bindings.
#pragma once

#include "analyzer/flow/summary.h"

typedef struct {
  const TmFunction **functions; // stb_ds array
  bool is_entry;                // code outside the project can call it
  bool is_bound;                // if only past the project's own wrappers
  bool is_interface;            // it serves other files, so it must be ready for what they hold
  bool is_hidden;               // it is called in ways that we do not follow
} TmCallers;

TmCallers tm_callers_of(TmSummaries *summaries, const TmFunction *function);
// Whether the file can change which callers are found under a name.
bool tm_bears_on_callers(const TmModule *module, TmSought name);

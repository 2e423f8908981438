// A script that shows a difference again, with nothing but Python and the project.
#pragma once

#include "base/json.h"
#include "verifier/trial/compare.h"
#include "verifier/verify.h"

typedef struct {
  const json_t *call;
  size_t call_index, number; // the call's among those recorded, and its own among the function's
  const char *summary;
  const TmDatum *layouts[2]; // of the two calls; NULL for as recorded
  const TmDatum *value;      // the one that differs, or NULL if a call does not return
  double tolerance;
  bool forward_only;
} TmScript;

// Writes it to a folder of the cache, beside the call.
TmShowScript tm_write_script(TmArena *arena, TmScript script);

// A script that shows a difference again, with nothing but Python and the project.
#pragma once

#include "base/json.h"
#include "verifier/trial/compare.h"

typedef struct {
  const json_t *call;
  const char *summary;
  const TmDatum *layouts[2]; // of the two calls; NULL for as recorded
  const TmDatum *value;      // the one that differs, or NULL if a call does not return
  double tolerance;
  bool forward_only;
} TmScript;

// Writes it to a folder of the cache, and returns the command that runs it, or NULL. The command is
// an stb_ds array.
const char **tm_write_script(TmArena *arena, TmScript script);

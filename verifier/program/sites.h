// The places where two versions of a file differ, and the probes that tell when they have run.
#pragma once

#include "verifier/program/program.h"

typedef struct {
  const TmFile *file;
  uint32_t line;
  bool throws; // it raises an error, so it cannot be reached by a call that returns
} TmChangedSite;

// Sets both files' probed text, and appends to the stb_ds array `sites`, whose indices the probes
// report. Returns whether any token differs.
bool tm_probe_changes(TmFile *before, TmFile *after, TmChangedSite **sites);

// Marks the items that a shortest edit from `a` to `b` (stb_ds arrays) deletes and inserts.
void tm_mark_differences(const TmStr *a, const TmStr *b, bool *a_changed, bool *b_changed);

// How a probe is written in front of a token.
typedef enum {
  TM_NO_PROBE,
  TM_PROBE_STATEMENT,
  TM_PROBE_BODY, // the unbraced body of an if or a loop
  TM_PROBE_BRANCH,
  TM_PROBE_AND,
  TM_PROBE_OR,
} TmProbeKind;

// The nearest point before a token from which control runs straight to it.
typedef struct {
  const TmToken *token;
  TmProbeKind kind;
  const TmToken *name; // outside a function: what the declaration or the macro defines
} TmProbePoint;

// Returns one anchor for each of the stb_ds array of tokens; free it.
TmProbePoint *tm_find_anchors(const TmSource *source, const TmToken *tokens, bool macros);

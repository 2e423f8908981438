// What the parts of the Python workbench share.
#pragma once

#include "verifier/python/python.h"
#include "verifier/python/server.h"

typedef struct TmPythonSession {
  const char *folder; // temporary: the runner, the changed texts and the recorded calls
  TmPythonServer servers[2];
  json_t *places[2]; // of each version's sites, by file, as runner/trace.py reads them
  json_t *calls;     // what runner/record.py wrote, the most telling first; each has its "stem"
  int status;        // of the command
  double seconds;    // that it took
} TmPythonSession;

static inline int tm_first_side(const TmVerifyJob *job) {
  return job->mode == TM_COMPARE_VERSIONS ? TM_BEFORE : TM_AFTER;
}

// Adds a file and its unit to a program, unless it has them. Returns the unit's index.
ptrdiff_t tm_add_python_unit(TmProgram *program, TmText text, const char *real_path,
                             const TmSettings *settings);
// Adds the sites where two versions of a file differ. Returns whether there are any.
bool tm_find_python_sites(TmWorkbench *workbench, TmFile *files[2]);

// Runs the job's command, and makes an entry of each function that it calls.
bool tm_record_calls(TmWorkbench *workbench, TmError *err);
// The folders and files whose code is under test, as real paths.
json_t *tm_python_roots(TmWorkbench *workbench);
bool tm_is_call_of(const json_t *call, const TmSide *side);

// The workbench for Python: its functions run on the user's own PyTorch, on generated inputs or on
// the calls that a command makes.
#pragma once

#include "verifier/workbench.h"

// As tm_workbench_open. Call tm_python_close before closing the workbench, either way.
bool tm_python_open(TmWorkbench *workbench, const TmVerifyJob *job, TmError *err);
// Runs the job's command if it has one, starts Python and finds the entries.
bool tm_python_build(TmWorkbench *workbench, TmError *err);
// Repeats each trial's recorded or accepted calls with one tensor at a time in other layouts.
void tm_sweep_trials(TmWorkbench *workbench);
// Returns false with `err` set if the command failed.
bool tm_python_close(TmWorkbench *workbench, TmError *err);

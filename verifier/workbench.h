// The state of one verification, from the files to the trials.
#pragma once

#include "verifier/trial/trial.h"

// Lists are stb_ds arrays.
typedef struct {
  const TmVerifyJob *job;
  TmArena arena;
  TmToolchain tools[2];
  // The units of the two correspond. Modes that run one program leave the first empty.
  TmProgram programs[2];

  TmChangedSite *sites;
  TmPortFacts port;
  TmFile **changed; // of the second program
  TmTrial *trials;
  struct TmPythonSession *python; // or NULL
} TmWorkbench;

// Reads the files and finds their changes. Close the workbench either way.
bool tm_workbench_open(TmWorkbench *workbench, const TmVerifyJob *job, TmError *err);
// Finds entries and compiles. A unit that fails gets a problem. With `traced`, for trials.
bool tm_workbench_build(TmWorkbench *workbench, bool traced, TmError *err);
void tm_workbench_close(TmWorkbench *workbench);

// Adds a trial for each entry. One that cannot be run has its verdict already.
bool tm_plan_trials(TmWorkbench *workbench, TmError *err);
bool tm_unit_is_changed(const TmWorkbench *workbench, const TmBuildUnit *unit);
TmrTorchRelease tm_runtime_release(TmRelease release);

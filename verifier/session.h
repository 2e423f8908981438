// The state of one verification, from the files to the trials.
#pragma once

#include "verifier/trial/trial.h"

enum { TM_BEFORE, TM_AFTER };

// Lists are stb_ds arrays.
typedef struct {
  const TmVerifyJob *job;
  TmArena arena;
  TmToolchain tools[2];
  // The units of the two correspond. Modes that run one program leave the first empty.
  TmProgram programs[2];

  TmChangedSite *sites;
  TmFile **changed; // of the second program
  TmTrial *trials;
} TmSession;

// Reads the files and finds their changes. Close the session either way.
bool tm_session_open(TmSession *session, const TmVerifyJob *job, TmError *err);
// Finds entries and compiles. A unit that fails gets a problem. With `traced`, for trials.
bool tm_session_build(TmSession *session, bool traced, TmError *err);
void tm_session_close(TmSession *session);

// Adds a trial for each entry. One that cannot be run has its verdict already.
bool tm_plan_trials(TmSession *session, TmError *err);
bool tm_unit_is_changed(const TmSession *session, const TmBuildUnit *unit);
TmrTorchRelease tm_runtime_release(TmRelease release);

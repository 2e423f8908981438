// Holds the baselines that a `check` used against what it found.
#pragma once

#include "cli/options.h"
#include "rules/engine/run.h"

// Adds each baseline that has findings to the run's files. Returns how many lines excuse nothing
// and are no findings, because `stale-baseline` is off.
size_t tm_review_baselines(TmRun *run, const TmOptions *options);

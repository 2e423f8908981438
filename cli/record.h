#pragma once

#include "rules/engine/run.h"

// Writes the run's findings to the baseline at `path`. What that says about other files and rules
// stays, so that a partial run loses nothing.
bool tm_record_baseline(const TmRun *run, const char *path, TmError *err);

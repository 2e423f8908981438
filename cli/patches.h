// A run's edits as patches. No source file is written.
#pragma once

#include "rules/engine/run.h"

#include <stdio.h>

// One patch, which `git apply` takes in the current folder.
void tm_write_diff(FILE *stream, const TmRun *run);

typedef struct {
  const char *folder;
  int files_per_patch;
  TmShard shard;
} TmSeries;

// Numbered patches for `git am`. No two touch the same file, so each applies alone.
bool tm_write_series(const TmRun *run, TmSeries series, TmError *err);

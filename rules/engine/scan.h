// A run's first pass: which files need analysing, and what words each holds.
#pragma once

#include "rules/engine/cache.h"
#include "rules/engine/run.h"

typedef struct {
  TmRun *run;
  TmJob job;
  TmCodebase *codebase;
  TmLinter *linters; // stb_ds arrays: one for each thread
  TmTrace *traces;   // likewise, if there is a cache
  TmRunFile **queue; // the files to analyse
  TmCache *cache;    // or NULL; its files start with the run's
  const char *const *surroundings;
} TmWork;

// Opens the cache, if the job is worth one, and looks at each file.
void tm_scan_files(TmWork *work, const TmSettings *settings);

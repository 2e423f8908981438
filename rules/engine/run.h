// Checks or fixes many files, on all cores.
#pragma once

#include "analyzer/discover.h"
#include "rules/engine/file.h"

#include <stdatomic.h>

typedef struct {
  const char *path;
  const char **other_paths; // stb_ds array: links to the same file
  char *problem;            // a buffer; why the file could not be read, analysed or written
  TmFileResult result;      // its source is kept only if it has findings or edits
  TmHit *hits;              // between the scan and the analysis
} TmRunFile;

// For another thread to watch.
typedef struct {
  atomic_size_t done, total;
} TmProgress;

typedef struct {
  TmFileList list;  // with the paths that could not be listed
  TmRunFile *files; // stb_ds array, by path
} TmRun;

typedef struct {
  const char *const *paths;
  size_t path_count;
  bool fixes;           // in memory: tm_run_save writes them
  TmProgress *progress; // or NULL
} TmJob;

// Returns false with `err` set if the job cannot start. Free the run either way.
bool tm_run_job(TmRun *run, const TmSettings *settings, TmJob job, TmError *err);
// Writes the changed files. One that cannot be written gets a problem, and counts as not fixed.
void tm_run_save(TmRun *run, const TmSettings *settings);
void tm_run_free(TmRun *run);

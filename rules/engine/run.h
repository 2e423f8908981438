// Checks or fixes many files, on all cores.
#pragma once

#include "analyzer/text/discover.h"
#include "rules/engine/file.h"

#include <stdatomic.h>

typedef struct {
  const char *path;
  const TmSettings *settings; // its own
  const char **other_paths;   // stb_ds array: links to the same file
  char *problem;              // a buffer; why the file could not be read, analysed or written
  TmFileResult result;        // its source is kept only if it has findings or edits
  struct stat status;
  bool is_queued;
  bool is_skipped; // it is read only for the names in it, and then leaves the run
  TmHit *hits;     // between the scan and the analysis
} TmRunFile;

// For another thread to watch.
typedef struct {
  atomic_size_t done, total;
} TmProgress;

typedef struct {
  TmFileList list;      // with the paths that could not be listed
  TmRunFile *files;     // stb_ds array, by path
  size_t skipped;       // files that are excluded, unchanged or in another shard
  TmRunFile *set_aside; // stb_ds array: the path and settings of those that are not excluded
  struct TmChanges *changes;
  TmStr input; // what standard input held, if that was the file
} TmRun;

typedef struct {
  const char *const *paths;
  size_t path_count;
  bool fixes; // in memory: tm_run_save writes them
  bool may_cache;
  TmProgress *progress; // or NULL
  const TmStr *text;    // stands for the contents of the one path, which need not exist; or NULL
  TmCodebase *codebase; // for such a text, one that is kept from job to job; or NULL
} TmJob;

// Returns false with `err` set if the job cannot start. Free the run either way.
bool tm_run_job(TmRun *run, const TmSettings *settings, TmJob job, TmError *err);
// Writes the changed files. One that cannot be written gets a problem, and counts as not fixed.
void tm_run_save(TmRun *run, const TmSettings *settings);
// Gives a file the problem in `err`, and drops its edits.
void tm_run_abandon(TmRunFile *file, const TmError *err);
void tm_run_free(TmRun *run);

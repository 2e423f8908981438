#pragma once

#include "cli/options.h"

// The exit statuses.
typedef enum { TM_CLEAN, TM_FINDINGS, TM_FAILED } TmStatus;

typedef struct {
  const char *name, *summary;
  const char *help;
  TmStatus (*run)(const TmOptions *options);
  const char *own_flags; // space-separated; one that takes a value ends with `=`
} TmCliCommand;

extern const TmCliCommand *const tm_commands[]; // by name; ends with NULL

// Prints an error on standard error.
TmStatus tm_complain(const char *message);

// Prints what could not be done and the counts, on standard error, and picks the status.
typedef enum { TM_CHECKED, TM_RECORDED, TM_FIXED, TM_PREVIEWED, TM_PATCHED } TmOutcome;
TmStatus tm_summarise(const TmRun *run, const TmSettings *settings, TmOutcome outcome);

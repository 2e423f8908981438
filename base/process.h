#pragma once

#include "base/text.h"

typedef struct {
  const char *const *argv;        // ends with NULL; no shell is involved
  const char *folder;             // to run in, or NULL
  const char *const *environment; // ends with NULL; or NULL for our own
  TmStr input;
  bool keep_errors; // standard error joins the output instead of being dropped
} TmCommand;

// Runs a program to its end and appends what it prints to the buffer `output`.
// Returns its exit status, 128 plus the signal that ended it, or -1 if it could not start.
int tm_run(TmCommand command, char **output);

#define TM_ARGV(...) ((const char *const[]){__VA_ARGS__, NULL})

// The output formats. Findings go to standard output; problems and the summary to standard error.
#pragma once

#include "rules/engine/run.h"

#include <stdio.h>

typedef struct {
  FILE *stream;
  const TmSettings *settings;
  bool color;
} TmOutput;

typedef struct {
  const char *name;
  void (*write)(const TmOutput *output, const TmRun *run);
} TmReporter;

// NULL with `err` set if there is none of that name.
const TmReporter *tm_find_reporter(const char *name, TmError *err);

void tm_write_text(const TmOutput *output, const TmRun *run);
void tm_write_concise(const TmOutput *output, const TmRun *run);
void tm_write_json(const TmOutput *output, const TmRun *run);

// Writes users' text so that it stays on one line and cannot command a terminal.
void tm_write_plain(FILE *stream, TmStr text);
static inline const char *tm_severity_name(TmSeverity severity) {
  return severity == TM_WARNING ? "warning" : "error";
}
// The flag that applies a fix of this grade, or NULL.
const char *tm_flag_for(TmGrade grade);

// The output formats. Findings go to standard output; problems and the summary to standard error.
#pragma once

#include "base/json.h"
#include "rules/engine/run.h"

#include <stdio.h>

typedef struct {
  FILE *stream;
  bool color;
} TmOutput;

typedef struct {
  const char *name;
  void (*write)(const TmOutput *output, const TmRun *run);
} TmReporter;

const char *tm_reporter_names(TmArena *arena); // space-separated
// NULL with `err` set if there is none of that name.
const TmReporter *tm_find_reporter(const char *name, TmError *err);

void tm_write_text(const TmOutput *output, const TmRun *run);
void tm_write_concise(const TmOutput *output, const TmRun *run);
void tm_write_json(const TmOutput *output, const TmRun *run);
void tm_write_sarif(const TmOutput *output, const TmRun *run);
// `rules` maps each name to its description; the others are arrays.
void tm_write_sarif_log(FILE *stream, json_t *rules, json_t *results, json_t *problems);
void tm_write_github(const TmOutput *output, const TmRun *run);
void tm_write_gitlab(const TmOutput *output, const TmRun *run);
// How many findings each rule has, in place of the findings.
void tm_write_statistics(const TmOutput *output, const TmRun *run, bool as_json);

// Writes an array with one item to a line, so that memory does not grow with the report.
// Takes over `item`. `count` starts at 0.
void tm_write_json_item(FILE *stream, json_t *item, size_t *count);
void tm_end_json_array(FILE *stream, size_t count);

// Names for a file's findings that outlive moved lines, as an stb_ds array.
const char **tm_fingerprints(TmArena *arena, const TmRunFile *file, const char *path);
// The message and the help, as one text.
const char *tm_full_message(TmArena *arena, const TmFinding *finding);

// Writes users' text so that it stays on one line and cannot command a terminal.
void tm_write_plain(FILE *stream, TmStr text);
static inline const char *tm_severity_name(TmSeverity severity) {
  return severity == TM_WARNING ? "warning" : "error";
}
// The flag that applies a fix of this grade, or NULL.
const char *tm_flag_for(TmGrade grade);

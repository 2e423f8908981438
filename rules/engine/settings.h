// What the user has asked for.
#pragma once

#include "analyzer/meaning/format_argument.h"
#include "rules/engine/rule_set.h"

// A format as the user wants it written.
typedef struct {
  TmFormat format;
  const char *cpp, *python; // the Python name without its module
} TmSpelling;

typedef struct TmSettings TmSettings;

// Gives each file its own settings.
typedef struct TmPathSettings {
  // Changes a copy of the run's settings. Returns false with `err` set on a bad configuration.
  bool (*adjust)(struct TmPathSettings *self, const char *path, TmSettings *settings, TmError *err);
} TmPathSettings;

typedef struct {
  int index, count; // from 1; both 0 for the whole
} TmShard;

struct TmSettings {
  TmRuleSet rules; // those that run
  TmRelease release;
  TmRuleSet named; // those of them that the user chose by name or by group
  bool assume_strided, unsafe_fixes, views_of_parameters;
  TmSpelling spelling;
  const char *contiguity_checks;     // the project's own, space-separated, or NULL
  TmRuleSet warnings, errors;        // the rules whose severity the user has set
  const struct TmBaseline *baseline; // or NULL
  bool is_excluded;
  bool runs_clang_format; // on the lines that fixes change

  // These hold for a whole run.
  TmPathSettings *by_path;         // or NULL
  const char *since;               // the revision whose lines are left alone, or NULL
  const struct TmChanges *changes; // since then; tm_run_job finds them
  TmShard shard;
  bool passes_warnings; // only errors fail the run
  TmClangMode clang;
  const char *compile_commands; // or NULL
  int jobs;
  int seconds; // of CPU for each file
};

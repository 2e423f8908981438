// One .tensormod.yaml. docs/configuration.md describes the keys.
#pragma once

#include "cli/choices.h"
#include "rules/engine/baseline.h"

#define TM_CONFIG_NAME ".tensormod.yaml"

typedef struct {
  const char **patterns; // stb_ds array
  TmChoices choices;
} TmOverride;

typedef struct {
  const char *folder; // absolute; patterns and paths start from here
  TmChoices choices;
  const char **excluded; // stb_ds arrays
  TmOverride *overrides;
  const char *baseline_path;
  TmBaseline *baseline; // once a file has needed it

  // For a whole run. NULL if not given.
  const char *clang, *compile_commands, *fail_on;
  TmArena arena;
} TmConfigFile;

#define TM_WHEN "auto always never"   // in the order of TmClangMode
#define TM_SEVERITIES "warning error" // in the order of TmSeverity

// `path` is absolute. Returns NULL with `err` set on any mistake.
TmConfigFile *tm_config_file_read(const char *path, TmError *err);
void tm_config_file_free(TmConfigFile *file);

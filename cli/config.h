// Works out each file's settings: the nearest configuration file, its overrides, then the flags.
#pragma once

#include "cli/config_file.h"

// The flags that bear on it. Everything is borrowed.
typedef struct {
  struct TmFlag {
    const char *name, *value;
  } * choices;           // stb_ds arrays; these are for tm_choose
  const char **excluded; // patterns, from the current folder
  const char *config, *baseline, *clang, *compile_commands, *fail_on;
  bool no_config, no_baseline;
} TmConfigFlags;

typedef struct TmConfig TmConfig;

// Fills in `settings` for a run that starts at `path`, and points their `by_path` at the result.
// Returns NULL with `err` set on a mistake in the flags or the configuration.
TmConfig *tm_config_new(const TmConfigFlags *flags, const char *path, TmSettings *settings,
                        TmError *err);
void tm_config_free(TmConfig *config);

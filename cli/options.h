// The command line.
#pragma once

#include "cli/config.h"
#include "cli/report.h"

typedef struct {
  TmSettings settings;
  const char *const *operands; // paths, or a rule's name
  size_t operand_count;
  const char *const *command; // what follows `--` if it runs one, ending with NULL; or NULL
  const TmReporter *reporter;
  bool color, help;
  struct TmOwnFlag {
    const char *name, *value;
  } * own_flags; // stb_ds array, in the order given
  TmConfigFlags config_flags;
  TmConfig *config;
  TmArena arena;
} TmOptions;

// `argv[0]` is the command's name. Returns false with `err` set on a mistake. Free the options
// either way.
bool tm_parse_options(int argc, char **argv, const char *own_flags, TmOptions *options,
                      TmError *err);
// Completes the settings from the flags and the configuration files.
bool tm_configure(TmOptions *options, TmError *err);
void tm_options_free(TmOptions *options);
// The last value of one of the command's own flags: "" if it takes none, NULL if it was not given.
const char *tm_own_flag(const TmOptions *options, const char *name);
// Reads a whole number from 1 to `most`.
bool tm_parse_count(const char *flag, const char *text, int most, int *count, TmError *err);

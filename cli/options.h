// The command line.
#pragma once

#include "cli/report.h"

typedef struct {
  TmSettings settings;
  const char *const *operands; // paths, or a rule's name
  size_t operand_count;
  const TmReporter *reporter;
  bool color, help;
  struct TmOwnFlag {
    const char *name, *value;
  } * own_flags; // stb_ds array, in the order given
  TmArena arena;
} TmOptions;

// `argv[0]` is the command's name. Returns false with `err` set on a mistake. Free the options
// either way.
bool tm_parse_options(int argc, char **argv, const char *own_flags, TmOptions *options,
                      TmError *err);
void tm_options_free(TmOptions *options);
// The last value of one of the command's own flags: "" if it takes none, NULL if it was not given.
const char *tm_own_flag(const TmOptions *options, const char *name);

// A message that `given` is no `what`, which suggests the nearest of the space-separated `known`.
bool tm_fail_unknown(TmError *err, const char *what, TmStr given, const char *known);
// The bit of the named rule, or 0 with `err` set.
uint64_t tm_find_rule(TmStr name, TmError *err);

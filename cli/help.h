// Reads the commands' help texts, so that the manual and the completions cannot drift from them.
#pragma once

#include "base/text.h"

// An indented line that starts with a dash, with the further indented lines after it.
typedef struct {
  TmStr name;  // with its dashes
  TmStr value; // such as FILE; empty if it takes none
  const char *description;
} TmFlagHelp;

// If `*rest` starts with a flag, reads it and moves past it.
bool tm_read_flag_help(TmArena *arena, TmStr *rest, TmFlagHelp *flag);
// An stb_ds array.
TmFlagHelp *tm_flags_in_help(TmArena *arena, const char *help);

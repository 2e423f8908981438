// What the user has asked for.
#pragma once

#include "analyzer/format_argument.h"

// A format as the user wants it written.
typedef struct {
  TmFormat format;
  const char *cpp, *python; // the Python name without its module
} TmSpelling;

typedef struct {
  uint64_t rules; // a bit for each of tm_rules that runs
  TmRelease release;
  bool assume_strided, unsafe_fixes;
  TmSpelling spelling;
  TmClangMode clang;
  const char *compile_commands; // or NULL
  int jobs;
} TmSettings;

// Ports C++ and CUDA files from ATen to PyTorch's stable ABI, in memory.
#pragma once

#include "analyzer/meaning/analysis.h"
#include "rewriters/rewrite.h"

enum { TM_FIRST_STABLE_RELEASE = 210 };

#define TM_PORT_HEADER "stable_aten.h"

typedef struct {
  const char **paths;           // stb_ds arrays, these two
  const char **flags;           // for Clang, after those that it finds
  const char *compile_commands; // or NULL
  TmRelease target;             // the oldest PyTorch that is to load the result
  int jobs;
} TmPortJob;

// A place that needs a person.
typedef struct {
  TmSource *source; // as it was
  uint32_t offset;
  const char *message;
  const char *advice; // or NULL
  bool is_warning;    // it lies in code that was not compiled, and stops nothing
} TmLeftover;

typedef struct {
  TmRewrite *files;      // stb_ds array: those that were named, and then the generated header
  TmLeftover *leftovers; // stb_ds array, by path and offset
  bool is_complete;      // it compiles on the stable headers alone, and has only warnings
  TmArena arena;
} TmPort;

// Returns false with `err` set if the files cannot be read, or the headers or libclang are
// missing. Free the port either way.
bool tm_port(const TmPortJob *job, TmPort *port, TmError *err);
void tm_port_free(TmPort *port);

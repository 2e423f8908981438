// The project around the named files, in which only its build scripts say what belongs together.
#pragma once

#include "analyzer/codebase/codebase.h"
#include "analyzer/text/discover.h"

// It is read when it is first needed. The lists are stb_ds arrays.
typedef struct {
  const char **named; // real paths
  bool is_listed;
  const char **roots;
  TmFileList files; // below the roots
  TmCodebase *codebase;
} TmSurroundings;

TmCodebase *tm_surrounding_codebase(TmSurroundings *around);
// Whether a file lies in the project. Outside one, a file's neighbours may be anyone's.
bool tm_surrounds(TmSurroundings *around, const char *path);
// The project's file whose path ends with `name` and is nearest to `from`, or NULL.
const char *tm_surrounding_header(TmSurroundings *around, const char *from, const char *name);
void tm_surroundings_free(TmSurroundings *around);

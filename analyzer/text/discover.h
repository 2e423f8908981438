// Finds the source files under a path.
#pragma once

#include "base/text.h"

typedef struct {
  TmArena arena;
  const char **paths;    // stb_ds array
  const char **problems; // one message for each path that could not be listed
} TmFileList;

// Adds a file, or the source files in a folder that git does not ignore.
void tm_discover(TmFileList *list, const char *path);
// Sorts the paths and drops repeats.
void tm_file_list_sort(TmFileList *list);
void tm_file_list_free(TmFileList *list);

// Where a file stands relative to a folder or to its git checkout. The file need not exist.
#pragma once

#include "base/text.h"

// `path` from the absolute `folder`, without `.` and `..`. Links are not followed.
char *tm_absolute_path(TmArena *arena, const char *folder, const char *path);
// The absolute path, through no link to a folder. The last part stays as it is.
char *tm_physical_path(TmArena *arena, const char *path);
// The rest of `path` below `folder`, or NULL if it is not there. Both are absolute.
const char *tm_path_below(const char *folder, const char *path);
// The top of the git checkout that holds the file or folder, or NULL.
char *tm_checkout_of(TmArena *arena, const char *path);
// The path from the top of the checkout, else from the current folder, else the absolute one.
const char *tm_portable_path(TmArena *arena, const char *path);

// Whether a pattern in the style of .gitignore matches the relative path or a folder above it.
bool tm_path_matches(const char *pattern, const char *path);

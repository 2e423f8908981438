// Whole-file reads and writes, and paths. Failures leave the cause in errno.
#pragma once

#include "base/text.h"

// These append to a buffer.
bool tm_read_all(int fd, char **buffer);
bool tm_read_file(const char *path, char **buffer);

bool tm_write_all(int fd, TmStr data);
// Readers see the old file or the new one. For caches: sources go through rewriters/save.h.
bool tm_write_file(const char *path, TmStr data);
// Writes the file unless it holds `text` already.
bool tm_keep_file(const char *path, const char *text);

bool tm_exists(const char *path);
bool tm_make_folders(const char *path);
// Makes a folder below $TMPDIR, and writes its real path into `path`, of PATH_MAX bytes.
bool tm_make_temporary_folder(char *path);
void tm_remove_tree(const char *path);

// The folder that holds `path`: "." for a bare name.
char *tm_parent(TmArena *arena, const char *path);
// `path` itself when it is absolute or `folder` is ".".
char *tm_join(TmArena *arena, const char *folder, const char *path);
// The absolute path without links, or NULL.
char *tm_real_path(TmArena *arena, const char *path);
// The nearest of the absolute `folder` and its ancestors that holds `name`, or NULL.
char *tm_find_upwards(TmArena *arena, const char *folder, const char *name);

// Creates and returns the named folder of the user's cache, or NULL.
char *tm_cache_folder(TmArena *arena, const char *name);
// Removes what matches the pattern there, and has not been written for a week.
void tm_remove_unused(TmArena *arena, const char *root, const char *pattern);
// A name for what `key` describes, as 32 hexadecimal digits.
char *tm_cache_name(TmArena *arena, TmStr key);

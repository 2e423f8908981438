// The lines that differ from an earlier revision, according to git.
#pragma once

#include "base/text.h"

typedef struct TmChanges TmChanges;

// Compares the working tree of the checkout that holds `path` with the commit at which it forked
// from `revision`. Untracked files are new throughout. Returns NULL with `err` set on failure.
TmChanges *tm_changes_since(const char *revision, const char *path, TmError *err);
void tm_changes_free(TmChanges *changes);

// Whether `path` is in the checkout that was compared.
bool tm_changes_cover(const TmChanges *changes, const char *path);

typedef struct TmChangedFile TmChangedFile;

// NULL if the file has not changed.
const TmChangedFile *tm_changed_file(const TmChanges *changes, const char *path);
// Whether one of these lines is new, or lines were removed between two of them. `file` may be NULL.
bool tm_lines_changed(const TmChangedFile *file, uint32_t first, uint32_t last);

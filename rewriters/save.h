#pragma once

#include "rewriters/rewrite.h"

// Replaces the file with its rewritten text, keeping its mode, owner and access list.
// `other_paths` is an stb_ds array of further links to it, which then show the new text too.
// Returns false with `err` set, and the file as it was, if it cannot be written or has changed.
bool tm_save(const TmRewrite *rewrite, const char *const *other_paths, TmError *err);

// Saves an stb_ds array of distinct files. All are replaced, or none. An
// original with no links in its status is a file to be made, with the mode that is given there.
bool tm_save_together(const TmRewrite *const *rewrites, TmError *err);

// Findings that a project has accepted for now. docs/ci.md describes the file.
#pragma once

#include "rules/engine/suppress.h"

#include <stdatomic.h>

typedef struct {
  const char *path, *rule;
  TmAnchor anchor;
  uint32_t line; // in the file that was read
} TmBaselineEntry;

typedef struct TmBaseline {
  const char *path;
  const char *root; // the checkout that holds the file, or else its folder
  bool is_in_checkout;
  TmBaselineEntry *entries; // stb_ds array, sorted once read
  TmBaselineEntry *strays;  // likewise: those whose file is gone, with an empty path
  atomic_uint *uses;        // by line: how many findings it has hidden
  TmArena arena;
} TmBaseline;

// An empty baseline that belongs at `path`.
TmBaseline *tm_baseline_new(const char *path);
void tm_baseline_free(TmBaseline *baseline);
bool tm_baseline_read(TmBaseline *baseline, TmError *err);
bool tm_baseline_write(TmBaseline *baseline, TmError *err);

// What the baseline calls a source file.
const char *tm_baseline_name(const TmBaseline *baseline, TmArena *arena, const char *path);

// Whether the file with this name in the baseline is known to be gone.
bool tm_baseline_lost(const TmBaseline *baseline, TmArena *arena, const char *name);
int tm_compare_baseline_entries(const void *left, const void *right);

// Hides one candidate (an stb_ds array) for each entry of the locator's file, and for each stray.
// Returns how many.
size_t tm_baseline_hide(const TmBaseline *baseline, TmLocator *locator, TmCandidate *candidates);

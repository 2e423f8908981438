// Findings that a project has accepted for now. docs/ci.md describes the file.
#pragma once

#include "rules/engine/suppress.h"

typedef struct {
  const char *path, *rule;
  TmAnchor anchor;
} TmBaselineEntry;

typedef struct TmBaseline {
  const char *path;
  const char *root; // the checkout that holds the file, or else its folder
  bool is_in_checkout;
  TmBaselineEntry *entries; // stb_ds array, sorted once read
  TmArena arena;
} TmBaseline;

// An empty baseline that belongs at `path`.
TmBaseline *tm_baseline_new(const char *path);
void tm_baseline_free(TmBaseline *baseline);
bool tm_baseline_read(TmBaseline *baseline, TmError *err);
bool tm_baseline_write(TmBaseline *baseline, TmError *err);

// What the baseline calls a source file.
const char *tm_baseline_name(const TmBaseline *baseline, TmArena *arena, const char *path);

// Hides one candidate (an stb_ds array) for each entry of the locator's file. Returns how many.
size_t tm_baseline_hide(const TmBaseline *baseline, TmLocator *locator, TmCandidate *candidates);

// Python code that runs on some releases only.
#pragma once

#include "analyzer/syntax/outline.h"

typedef enum {
  TM_UNGUARDED,
  TM_GUARDED_BY_VERSION,  // an `if` that names one; which way it goes is not known
  TM_GUARDED_BY_PRESENCE, // `hasattr`, or a `try` that expects the name to be missing
} TmGuard;

TmGuard tm_python_guard(const TmOutline *outline, const TmToken *token);

// Why a fix under a test of the version is unsafe.
extern const char tm_guarded_by_version[];

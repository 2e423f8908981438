// What the analyses of one file share.
#pragma once

#include "analyzer/clang/clang.h"
#include "analyzer/project/library.h"

typedef enum { TM_NO, TM_MAYBE, TM_YES } TmCertainty;

// A PyTorch release, as major * 100 + minor.
typedef int TmRelease;
enum { TM_PRESERVE_BY_DEFAULT = 105, TM_CURRENT_RELEASE = 9999 };

typedef struct {
  TmRelease release;
  TmLibrary *library;
  TmClangFile *clang; // NULL when Clang is not to be asked
  TmArena arena;      // lives as long as the file's outline
} TmAnalysis;

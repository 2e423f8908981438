// Checks or fixes one file, in memory.
#pragma once

#include "rules/engine/filter.h"
#include "rules/engine/lint.h"

typedef struct {
  TmRewrite rewrite;
  TmReport report;            // what is left to find in the current text
  size_t fixed;               // findings whose fixes are in the current text
  const TmRule **fixed_rules; // stb_ds array: the rule of each of those
  TmHiddenCounts hidden;
  TmClangState clang;
  char *clang_problem; // a buffer; NULL unless Clang was asked in vain
} TmFileResult;

// These take over `source`. `hits` come from tm_find_hits.
// Unless it is NULL, the buffer `packed` gets the report before any finding is hidden, if a cache
// may keep that.
TmFileResult tm_check_source(const TmLinter *linter, TmSource *source, const TmHit *hits,
                             char **packed);
TmFileResult tm_recall_source(const TmLinter *linter, TmSource *source, TmStr packed);
// Applies the fixes that the settings allow, pass after pass, until none is left.
TmFileResult tm_fix_source(const TmLinter *linter, TmSource *source, const TmHit *hits);
// Runs clang-format on what was fixed. Returns false with `err` set if it fails.
bool tm_format_result(const TmLinter *linter, TmFileResult *result, TmError *err);
void tm_file_result_free(TmFileResult *result);

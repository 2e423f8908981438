// The process in which libclang runs, which may crash or time out without harm.
#pragma once

#include "analyzer/clang/libclang.h"
#include "base/json.h"

typedef enum { TM_ASK_CALLS, TM_ASK_DECLARATIONS } TmQuestionKind;

typedef struct {
  TmQuestionKind kind;
  const char *detail; // for calls: the offsets of their callees' names, separated by spaces
  const char *path;
  const char **flags; // stb_ds array
  TmStr text;
} TmQuestion;

// Returns the answer, to be released. If there is none it holds a "problem", and "unavailable" if
// libclang is missing.
json_t *tm_ask_worker(TmQuestion question);

// A parsed file, in the worker.
typedef struct {
  TmLibclang lib;
  CXTranslationUnit unit;
  CXFile file;
} TmParsed;

// The answers: "errors" and "calls"; and "functions", "globals", "callees" and "exports".
json_t *tm_describe_calls(TmParsed *parsed, const char *offsets);
json_t *tm_describe_declarations(TmParsed *parsed);

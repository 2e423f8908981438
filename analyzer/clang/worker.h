// The process in which libclang runs, which may crash or time out without harm.
#pragma once

#include "analyzer/clang/libclang.h"
#include "base/json.h"

typedef enum { TM_ASK_CALLS, TM_ASK_DECLARATIONS, TM_ASK_REFERENCES, TM_ASK_ERRORS } TmQuestionKind;

typedef struct {
  TmQuestionKind kind;
  // For calls: the offsets of their callees' names, separated by spaces. For references: not empty
  // if their effects are wanted.
  const char *detail;
  const char *path;
  const char **flags; // stb_ds array
  TmStr text;
} TmQuestion;

typedef struct {
  const char *path; // absolute; the file need not exist
  TmStr text;
} TmProjectText;

// Returns the answer, to be released. If there is none it holds a "problem", and "unavailable" if
// libclang is missing.
json_t *tm_ask_worker(TmQuestion question);
// The same, with the texts of a project's files, as an stb_ds array. The answer names each by its
// position there.
json_t *tm_ask_worker_about(TmQuestion question, const TmProjectText *project);

// A parsed file, in the worker.
typedef struct {
  TmLibclang lib;
  CXTranslationUnit unit;
  CXFile file;
  CXFile *project; // stb_ds array
} TmParsed;

// A position among the project's files, or -1.
int tm_project_index(const TmParsed *parsed, CXFile file);

// The answers: "errors" and "calls"; and "functions", "globals", "callees" and "exports".
json_t *tm_describe_calls(TmParsed *parsed, const char *offsets);
json_t *tm_describe_declarations(TmParsed *parsed);
// "errors", in any of the project's files; and with those, "references", "skipped" (two places
// for each range) "included", "effects", and "variables" (a node, a name, and two places for its
// scope).
json_t *tm_describe_errors(TmParsed *parsed);
json_t *tm_describe_references(TmParsed *parsed, bool with_effects);

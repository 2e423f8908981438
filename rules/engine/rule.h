// What a rule is made of, and what it can do while it runs.
#pragma once

#include "analyzer/analysis.h"
#include "analyzer/layout/layout.h"
#include "rewriters/style.h"
#include "rules/engine/settings.h"

typedef struct TmRule TmRule;
typedef enum { TM_WARNING, TM_ERROR_SEVERITY } TmSeverity;

// Another place that explains a finding.
typedef struct {
  const char *path, *message;
  TmPosition position;
  const char *line; // its text
} TmNote;

typedef struct {
  const TmRule *rule;
  TmSeverity severity;
  TmSpan span;
  TmPosition position;
  const char *message;
  const char *help; // what the fix does, or what to do by hand
  TmFix fix;
  TmNote *notes; // stb_ds array
} TmFinding;

typedef struct {
  TmFinding *findings; // stb_ds array, in source order
  const char *refusal; // the limit that the file passed, or NULL
  TmArena arena;
} TmReport;

typedef struct {
  const TmSettings *settings;
  TmAnalysis analysis;
  TmReport *report;
  const TmRule *rule;
  TmUnit *unit;
} TmLint;

struct TmRule {
  const char *name;
  const char *summary; // one line
  const char *details; // Markdown, with an example
  TmSeverity severity;
  unsigned languages;
  TmRelease default_below; // 0 if it is on by default for every release

  const char *words; // space-separated names of the calls that it looks at
  // Optional, and only for speed: false if the tokens around a name show there is nothing to find.
  bool (*is_worth_parsing)(const TmUnit *unit, const TmToken *name);
  void (*on_call)(TmLint *lint, const TmNode *call);
  bool needs_function; // cannot judge a call that was cut out of code that does not parse
};

extern const TmRule *const tm_rules[]; // by name; ends with NULL

// The bit of the rule with this name, or 0.
uint64_t tm_rule_bit(TmStr name);
uint64_t tm_default_rules(TmRelease release);
static inline bool tm_fix_applies(const TmSettings *settings, const TmFix *fix) {
  TmGrade allowed = settings->unsafe_fixes     ? TM_FIX_UNSAFE
                    : settings->assume_strided ? TM_FIX_IF_STRIDED
                                               : TM_FIX_SAFE;
  return fix->edits && fix->grade <= allowed;
}

// The finding is valid until the next is reported.
TmFinding *tm_report(TmLint *lint, TmSpan span, const char *format, ...) TM_PRINTF(3);
void tm_note(TmLint *lint, TmFinding *finding, TmPlace place, const char *message);
void tm_report_free(TmReport *report);

// Text that lives as long as the findings.
#define TM_TEXT(lint, ...) tm_format(&(lint)->report->arena, __VA_ARGS__)
static inline TmEditor tm_editor(TmLint *lint, TmFix *fix) {
  return (TmEditor){fix, lint->unit, &lint->report->arena};
}
static inline bool tm_is_python(const TmLint *lint) {
  return lint->unit->outline->language == TM_PYTHON;
}

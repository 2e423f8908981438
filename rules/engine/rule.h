// What a rule is made of, and what it can do while it runs.
#pragma once

#include "analyzer/layout/layout.h"
#include "analyzer/meaning/analysis.h"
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
  size_t undecided;    // tensors, unless they are among the findings
  TmArena arena;
} TmReport;

typedef struct {
  const TmSettings *settings;
  TmAnalysis analysis;
  TmReport *report;
  const TmRule *rule;
  TmUnit *unit;
  TmSource *source;
  TmOutline *outline; // once tm_lint_outline has been asked
  TmFileLayouts *layouts;
  TmRelease header_release; // of the headers at hand; 0 until asked for, -1 if there are none
} TmLint;

// A file's hits, before it is lexed.
typedef struct {
  const TmRule *rule;
  const TmSettings *settings;
  const TmSource *source;
  TmHit *hits;  // stb_ds array
  uint64_t bit; // the rule's, in their tags
} TmSieve;

struct TmRule {
  const char *name;
  const char *summary; // one line
  const char *details; // Markdown, with an example
  const char *group;   // some of TM_GROUPS, or NULL
  TmSeverity severity;
  unsigned languages;
  TmRelease default_below; // 0 if it is on by default for every release

  bool reads_formulas; // in derivatives.yaml
  bool is_users;       // from a rule file, so on only where that is named

  const char *words;                                  // space-separated names that it looks at
  const struct TmTable *(*table)(const TmRule *rule); // or else the table that has them
  // Optional, and only for speed: clears the rule's bit where the bytes show nothing to find.
  void (*sift)(TmSieve sieve);

  // For a rule that asks the layout analysis, and so has no words.
  void (*on_file)(TmLint *lint);

  // For a rule that needs no parse: each of its words in code, and each include that holds one.
  void (*on_word)(TmLint *lint, const TmToken *word);
  void (*on_include)(TmLint *lint, TmSpan include);

  // Optional, and only for speed: false if the tokens around a name show there is nothing to find.
  bool (*is_worth_parsing)(const TmUnit *unit, const TmToken *name);
  void (*on_call)(TmLint *lint, const TmNode *call);
  bool needs_function; // all of it, not a call cut out of broken code
};

extern const TmRule *tm_rules[]; // the built-in ones by name, then the users'; ends with NULL

#define TM_GROUPS "bugs upgrade explicit"

// The position of the rule with this name, or -1.
int tm_rule_position(TmStr name);
// Adds the rule or the group with this name. Returns false if there is none.
bool tm_add_rules(TmRuleSet *set, TmStr name);
void tm_add_default_rules(TmRuleSet *set, TmRelease release);
static inline bool tm_names_rules(TmStr name) {
  return tm_rule_position(name) >= 0 || tm_str_in(name, TM_GROUPS);
}
// Whether the set has the rule with this name, or one of the group.
bool tm_set_has_any(const TmRuleSet *set, TmStr name);
static inline bool tm_runs(const TmSettings *settings, const char *rule) {
  return tm_set_has(&settings->rules, tm_rule_position(tm_str(rule)));
}
static inline bool tm_fix_applies(const TmSettings *settings, const TmFix *fix) {
  TmGrade allowed = settings->unsafe_fixes     ? TM_FIX_UNSAFE
                    : settings->assume_strided ? TM_FIX_IF_STRIDED
                                               : TM_FIX_SAFE;
  return fix->edits && fix->grade <= allowed;
}

// The finding is valid until the next is reported.
TmFinding *tm_report(TmLint *lint, TmSpan span, const char *format, ...) TM_PRINTF(3);
void tm_note(TmLint *lint, TmFinding *finding, TmPlace place, const char *message);
// The file's outline, which is made on first use.
TmOutline *tm_lint_outline(TmLint *lint);
void tm_report_free(TmReport *report);

// Text that lives as long as the findings.
#define TM_TEXT(lint, ...) tm_format(&(lint)->report->arena, __VA_ARGS__)
static inline TmEditor tm_editor(TmLint *lint, TmFix *fix) {
  return (TmEditor){fix, lint->unit, &lint->report->arena};
}
static inline bool tm_is_python(const TmLint *lint) {
  return lint->unit->outline->language == TM_PYTHON;
}

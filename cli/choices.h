// The settings that both a flag and a configuration key can give, under one name.
#pragma once

#include "rules/engine/settings.h"

typedef enum { TM_UNSAID, TM_OFF, TM_ON } TmSwitch;

// What one source says: the flags, a configuration file, or one of its overrides. Zero says
// nothing.
typedef struct {
  bool has_selection;
  TmRuleSet selected, added, ignored, warnings, errors;
  TmRuleSet own; // those of the rule files that it names
  TmRelease release;
  TmSwitch assume_strided, clang_format, views_of_parameters;
  TmSpelling spelling;
  const char *contiguity_checks;
} TmChoices;

// Sets `key` from `value`, or adds to it if it is a list. Borrows `value`. The key must be one of:
// select extend-select ignore torch assume-strided spelling clang-format contiguity-checks
// views-of-parameters rules (a file of them, to be given before any of their names)
bool tm_choose(TmChoices *choices, TmArena *arena, const char *key, const char *value,
               TmError *err);
// Lays a more specific source over a general one.
void tm_choices_merge(TmChoices *choices, const TmChoices *over);
void tm_choices_apply(const TmChoices *choices, TmSettings *settings);

const char *tm_rule_names(TmArena *arena); // space-separated
// The position of `given` among the space-separated `known`, or -1 with `err` set.
int tm_pick(const char *what, const char *given, const char *known, TmError *err);
// A message that `given` is no `what`, which suggests the nearest of the space-separated `known`.
bool tm_fail_unknown(TmError *err, const char *what, TmStr given, const char *known);
// Adds the named rule or group to the set, or returns false with `err` set.
bool tm_find_rule(TmStr name, TmRuleSet *rules, TmError *err);

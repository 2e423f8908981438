#include "rules/engine/rule.h"

int tm_rule_position(TmStr name) {
  for (int i = 0; tm_rules[i]; i++)
    if (tm_str_is(name, tm_rules[i]->name)) return i;
  return -1;
}

// `position` is that of `name`. A user's rule keeps its name, even if a group has it too.
static bool is_meant(int rule, TmStr name, int position) {
  return position >= 0 ? rule == position
                       : tm_rules[rule]->group && tm_str_in(name, tm_rules[rule]->group);
}

bool tm_add_rules(TmRuleSet *set, TmStr name) {
  for (int i = 0, position = tm_rule_position(name); tm_rules[i]; i++)
    if (is_meant(i, name, position)) tm_set_add(set, i);
  return tm_names_rules(name);
}

bool tm_set_has_any(const TmRuleSet *set, TmStr name) {
  for (int i = 0, position = tm_rule_position(name); tm_rules[i]; i++)
    if (is_meant(i, name, position) && tm_set_has(set, i)) return true;
  return false;
}

void tm_add_default_rules(TmRuleSet *set, TmRelease release) {
  for (int i = 0; tm_rules[i] && !tm_rules[i]->is_users; i++)
    if (!tm_rules[i]->default_below || release < tm_rules[i]->default_below) tm_set_add(set, i);
}

TmFinding *tm_report(TmLint *lint, TmSpan span, const char *format, ...) {
  va_list args;
  va_start(args, format);
  TmFinding finding = {.rule = lint->rule,
                       .severity = lint->rule->severity,
                       .span = span,
                       .message = tm_vformat(&lint->report->arena, format, args)};
  va_end(args);
  arrput(lint->report->findings, finding);
  return &arrlast(lint->report->findings);
}

void tm_note(TmLint *lint, TmFinding *finding, TmPlace place, const char *message) {
  if (!place.module) return;
  TmArena *arena = &lint->report->arena;
  TmLocated at = tm_locate(lint->layouts, place);
  TmNote note = {tm_copy(arena, tm_str(at.path ? at.path : lint->source->path)), message,
                 at.position, tm_copy(arena, at.line)};
  arrput(finding->notes, note);
}

TmOutline *tm_lint_outline(TmLint *lint) {
  if (!lint->outline) lint->outline = tm_outline_of_file(lint->source);
  return lint->outline;
}

void tm_report_free(TmReport *report) {
  TM_EACH(finding, report->findings) {
    arrfree(finding->fix.edits);
    arrfree(finding->notes);
  }
  arrfree(report->findings);
  tm_arena_free(&report->arena);
  *report = (TmReport){0};
}

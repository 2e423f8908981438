#include "rules/engine/rule.h"

uint64_t tm_rule_bit(TmStr name) {
  for (int i = 0; tm_rules[i]; i++)
    if (tm_str_is(name, tm_rules[i]->name)) return 1ULL << i;
  return 0;
}

uint64_t tm_rule_bits(TmStr name) {
  uint64_t bits = tm_rule_bit(name);
  // A user's rule keeps its name, even if a group has it too.
  for (int i = 0, is_rule = bits != 0; tm_rules[i] && !is_rule; i++)
    if (tm_rules[i]->group && tm_str_in(name, tm_rules[i]->group)) bits |= 1ULL << i;
  return bits;
}

uint64_t tm_default_rules(TmRelease release) {
  uint64_t rules = 0;
  for (int i = 0; tm_rules[i]; i++)
    if (!tm_rules[i]->is_users &&
        (!tm_rules[i]->default_below || release < tm_rules[i]->default_below))
      rules |= 1ULL << i;
  return rules;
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

#include "rules/engine/filter.h"

#include "rules/engine/baseline.h"
#include "rules/engine/changes.h"

extern const TmRule tm_rule_unused_suppression;

static bool is_running(const TmSettings *settings, TmStr rule) {
  return tm_set_has_any(&settings->rules, rule);
}

bool tm_may_have_unused_suppressions(const TmSettings *settings, const TmSource *source) {
  return is_running(settings, tm_str(tm_rule_unused_suppression.name)) &&
         tm_may_have_suppressions(source);
}

typedef enum { TO_ORIGINAL, TO_CURRENT } Direction;

// An offset inside changed text goes to where that text starts.
static uint32_t map_offset(const TmRewrite *rewrite, uint32_t offset, Direction direction) {
  size_t low = 0, high = arrlenu(rewrite->changes);
  while (low < high) {
    size_t middle = (low + high) / 2;
    const TmChangedSpan *change = &rewrite->changes[middle];
    if ((direction == TO_ORIGINAL ? change->after : change->before).start <= offset)
      low = middle + 1;
    else
      high = middle;
  }
  if (!low) return offset;
  const TmChangedSpan *change = &rewrite->changes[low - 1];
  TmSpan from = direction == TO_ORIGINAL ? change->after : change->before,
         to = direction == TO_ORIGINAL ? change->before : change->after;
  return offset < from.end ? to.start : to.end + (offset - from.end);
}

static TmSpan map_span(const TmRewrite *rewrite, TmSpan span, Direction direction) {
  uint32_t start = map_offset(rewrite, span.start, direction), end = start + span.end - span.start,
           size = (direction == TO_ORIGINAL ? rewrite->original : rewrite->current)->size;
  return (TmSpan){start, end < size ? end : size};
}

typedef struct {
  const TmSettings *settings;
  const TmRewrite *rewrite;
  TmReport *report;
  TmLocator locator;       // in the original
  TmCandidate *candidates; // stb_ds array: one for each finding
} Filter;

static void add_unused(Filter *filter, const TmSuppression *suppression) {
  bool is_known = tm_names_rules(suppression->rule);
  if (suppression->is_used || (is_known && !is_running(filter->settings, suppression->rule)))
    return;
  const TmRule *rule = &tm_rule_unused_suppression;
  TmFinding finding = {.rule = rule,
                       .severity = rule->severity,
                       .span = map_span(filter->rewrite, suppression->span, TO_CURRENT),
                       .message = tm_format(&filter->report->arena,
                                            is_known ? "there is no `%.*s` finding to suppress here"
                                                     : "`%.*s` names no rule",
                                            TM_FMT(suppression->rule)),
                       .help = is_known ? "remove it" : "write `tensormod: ignore[RULE]`",
                       .fix.grade = TM_FIX_NONE};
  finding.position = tm_source_position(filter->rewrite->current, finding.span.start);
  arrput(filter->report->findings, finding);
  arrput(filter->candidates, ((TmCandidate){rule->name, suppression->span, false}));
}

static size_t apply_suppressions(Filter *filter) {
  TmSuppression *suppressions = tm_read_suppressions(&filter->locator);
  size_t hidden = tm_suppress(&filter->locator, suppressions, filter->candidates);
  if (is_running(filter->settings, tm_str(tm_rule_unused_suppression.name)) &&
      !filter->report->refusal)
    TM_EACH(suppression, suppressions) add_unused(filter, suppression);
  arrfree(suppressions);
  return hidden;
}

static bool span_changed(const Filter *filter, const TmChangedFile *file, TmSpan span) {
  TmSource *source = filter->rewrite->original;
  uint32_t first = tm_source_position(source, span.start).line;
  return tm_lines_changed(file, first,
                          tm_source_position(source, span.end - (span.end > span.start)).line);
}

static bool note_changed(const Filter *filter, const TmChanges *changes, const TmNote *note) {
  const TmRewrite *rewrite = filter->rewrite;
  uint32_t line = note->position.line;
  if (strcmp(note->path, rewrite->current->path) == 0) {
    uint32_t offset = map_offset(rewrite, rewrite->current->line_starts[line - 1], TO_ORIGINAL);
    line = tm_source_position(rewrite->original, offset).line;
  }
  return tm_lines_changed(tm_changed_file(changes, note->path), line, line);
}

static void hide_unchanged(Filter *filter, const TmChanges *changes) {
  const TmChangedFile *file = tm_changed_file(changes, filter->rewrite->original->path);
  for (size_t i = 0; i < arrlenu(filter->candidates); i++) {
    TmCandidate *candidate = &filter->candidates[i];
    bool changed = span_changed(filter, file, tm_extent(&filter->locator, candidate->span).call);
    TM_EACH(note, filter->report->findings[i].notes)
      changed = changed || note_changed(filter, changes, note);
    candidate->is_hidden |= !changed;
  }
}

static int compare_findings(const void *left, const void *right) {
  const TmFinding *a = left, *b = right;
  if (a->span.start != b->span.start) return a->span.start < b->span.start ? -1 : 1;
  return strcmp(a->rule->name, b->rule->name);
}

static void keep_shown(const Filter *filter) {
  const TmSettings *settings = filter->settings;
  TmFinding *findings = filter->report->findings;
  size_t kept = 0;
  for (size_t i = 0; i < arrlenu(findings); i++) {
    if (filter->candidates[i].is_hidden) {
      arrfree(findings[i].fix.edits);
      arrfree(findings[i].notes);
      continue;
    }
    int position = tm_rule_position(tm_str(findings[i].rule->name));
    if (tm_set_has(&settings->warnings, position)) findings[i].severity = TM_WARNING;
    if (tm_set_has(&settings->errors, position)) findings[i].severity = TM_ERROR_SEVERITY;
    findings[kept++] = findings[i];
  }
  arrsetlen(filter->report->findings, kept);
  TM_SORT(filter->report->findings, compare_findings);
}

TmHiddenCounts tm_filter(const TmSettings *settings, const TmRewrite *rewrite, TmReport *report) {
  TmHiddenCounts counts = {0};
  if (!arrlen(report->findings) && !tm_may_have_unused_suppressions(settings, rewrite->original))
    return counts;
  Filter filter = {settings, rewrite, report, {.source = rewrite->original}, NULL};
  TM_EACH(finding, report->findings)
    arrput(filter.candidates,
           ((TmCandidate){finding->rule->name, map_span(rewrite, finding->span, TO_ORIGINAL), 0}));
  counts.suppressed = apply_suppressions(&filter);
  if (settings->baseline)
    counts.baselined = tm_baseline_hide(settings->baseline, &filter.locator, filter.candidates);
  if (settings->changes) hide_unchanged(&filter, settings->changes);
  keep_shown(&filter);
  arrfree(filter.candidates);
  tm_locator_free(&filter.locator);
  return counts;
}

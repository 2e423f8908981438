#include "rules/engine/lint.h"

#include "analyzer/syntax/embedded.h"
#include "analyzer/syntax/phrase.h"
#include "base/deadline.h"

enum { MOST_VARIANTS = 16 };

extern const TmRule tm_rule_unparsed, tm_rule_undecided_layout;

// A trigger word in code, with the rules that want to see its call.
typedef struct {
  TmUnit *unit;
  const TmToken *token; // the name, or the f-string that holds it
  TmSpan span;
  uint64_t rules;
} Site;

static void report_unparsed(TmLint *lint, TmSource *source, TmSpan span) {
  if (!tm_runs(lint->settings, tm_rule_unparsed.name)) return;
  lint->rule = &tm_rule_unparsed;
  TmFinding *finding =
      tm_report(lint, span, "the code around `%.*s` does not parse, so it was not checked",
                TM_FMT(tm_source_text(source, span)));
  finding->fix.grade = TM_FIX_NONE;
}

static void run_rules(TmLint *lint, TmUnit *unit, const TmNode *call, uint64_t rules) {
  lint->unit = unit;
  for (int i = 0; i < TM_SHARED_TAG && tm_rules[i] && !tm_deadline_passed(); i++) {
    if (!(rules >> i & 1)) continue;
    lint->rule = tm_rules[i];
    if (unit->kind == TM_UNIT_FRAGMENT && lint->rule->needs_function)
      report_unparsed(lint, unit->outline->source, call->name_span);
    else
      lint->rule->on_call(lint, call);
  }
}

// A call counts as parsed if it has no error inside, and ends at its own parenthesis.
static bool is_whole(const TmUnit *unit, const TmNode *call) {
  if (!unit->model->errors) return true;
  for (uint32_t i = 0; i < unit->model->errors; i++)
    if (unit->model->error_offsets[i] > call->name_span.start &&
        unit->model->error_offsets[i] < call->span.end)
      return false;
  const TmToken *open = tm_open_parenthesis(unit, call);
  return open && open[open->partner].span.end <= call->span.end &&
         tm_last(call)->span.end < open[open->partner].span.end;
}

// The function did not parse there, so try the call alone.
static void lint_fragment(TmLint *lint, const Site *site) {
  const TmToken *start = tm_phrase_ending_at(site->unit, site->token).first,
                *open = site->token + 1;
  if (site->token->kind != TM_TOKEN_WORD || open->symbol != '(' ||
      tm_is_declarator(site->unit, site->token))
    return;
  TmUnit *fragment = tm_fragment_of(site->unit, (TmPhrase){start, tm_token_skip(open)});
  if (open->partner && tm_model(fragment)->root && !fragment->model->errors &&
      !fragment->outline->tokens.unpaired)
    TM_EACH_NODE(node, fragment->model->root) {
      if (node->kind != TM_CALL || node->name_span.start != site->span.start) continue;
      run_rules(lint, fragment, node, site->rules);
      return;
    }
  report_unparsed(lint, site->unit->outline->source, site->span);
}

static int compare_sites(const void *left, const void *right) {
  const Site *a = left, *b = right;
  uint32_t first_a = a->unit->first->span.start + (a->unit->kind != TM_UNIT_STATEMENTS),
           first_b = b->unit->first->span.start + (b->unit->kind != TM_UNIT_STATEMENTS);
  if (a->unit != b->unit) return first_a < first_b ? -1 : 1;
  return (a->span.start > b->span.start) - (a->span.start < b->span.start);
}

static void lint_unit(TmLint *lint, Site *sites, size_t count) {
  TmUnit *unit = sites->unit;
  const TmModel *model = tm_model(unit);
  if (!model->root) {
    uint32_t line = tm_source_position(unit->outline->source, sites->span.start).line;
    if (!lint->report->refusal)
      lint->report->refusal =
          TM_TEXT(lint, "the code around line %u is past a limit: %s", line, model->refusal);
    return;
  }
  TM_EACH_NODE(node, model->root) {
    Site key = {.unit = sites->unit, .span = node->name_span};
    Site *site = node->kind == TM_CALL && node->name.len
                     ? bsearch(&key, sites, count, sizeof key, compare_sites)
                     : NULL;
    if (!site || !site->rules || !is_whole(unit, node)) continue;
    run_rules(lint, unit, node, site->rules);
    site->rules = 0;
  }
  for (size_t i = 0; i < count && !tm_deadline_passed(); i++)
    if (sites[i].rules) lint_fragment(lint, &sites[i]);
}

// The first rule from `position` on that runs and has one of the tags, or -1.
static int next_tagged(const TmLint *lint, uint64_t tags, int position) {
  for (; tm_rules[position] && tags >= tm_tag_of(position); position++)
    if (tags & tm_tag_of(position) && tm_set_has(&lint->settings->rules, position)) return position;
  return -1;
}

static void run_word_rules(TmLint *lint, TmUnit *unit, const TmToken *word, uint64_t rules) {
  lint->unit = unit;
  for (int i = -1; (i = next_tagged(lint, rules, i + 1)) >= 0;) {
    lint->rule = tm_rules[i];
    if (lint->rule->on_word && lint->rule->languages & unit->outline->language)
      lint->rule->on_word(lint, word);
  }
}

// Returns whether the hit lies in an include.
static bool run_include_rules(TmLint *lint, TmOutline *outline, TmHit hit) {
  TM_EACH(include, outline->tokens.includes) {
    if (!tm_span_has(*include, hit.span.start)) continue;
    outline->module.outline = outline;
    lint->unit = &outline->module;
    for (int i = -1; (i = next_tagged(lint, hit.tags, i + 1)) >= 0;) {
      lint->rule = tm_rules[i];
      if (lint->rule->on_include) lint->rule->on_include(lint, *include);
    }
    return true;
  }
  return false;
}

static void add_site(TmLint *lint, Site **sites, TmUnit *unit, const TmToken *token, TmHit hit) {
  const TmOutline *outline = unit->outline;
  bool is_word = token->span.start == hit.span.start && token->span.end == hit.span.end;
  if (is_word) run_word_rules(lint, unit, token, hit.tags);
  bool is_in_string = token->symbol == TM_SYMBOL_F_STRING;
  bool is_called = (token[1].symbol == '(' && !token[1].indent) ||
                   (outline->language == TM_CPP && token[1].symbol == '<');
  bool is_definition =
      token + 1 == unit->parameters ||
      (outline->language == TM_PYTHON && tm_token_in(outline->source, token - 1, "def class"));
  if (!is_in_string && (!is_called || is_definition || !is_word)) return;
  uint64_t rules = 0;
  for (int i = 0; i < TM_SHARED_TAG && tm_rules[i]; i++)
    if (hit.tags >> i & 1 && tm_rules[i]->on_call && tm_rules[i]->languages & outline->language &&
        (is_in_string || !tm_rules[i]->is_worth_parsing ||
         tm_rules[i]->is_worth_parsing(unit, token)))
      rules |= 1ULL << i;
  if (rules) arrput(*sites, ((Site){unit, token, hit.span, rules}));
}

// `from torch import zeros_like as zeros` and `make = torch.zeros_like` give a trigger a new name.
static void add_renamed_sites(TmLint *lint, Site **sites, TmOutline *outline,
                              const TmToken *trigger, TmHit hit) {
  const TmSource *source = outline->source;
  const TmToken *name = trigger;
  while (name[-1].symbol == '.' && name[-2].kind == TM_TOKEN_WORD) name -= 2;
  if (tm_token_is(source, trigger + 1, "as"))
    name = trigger + 2;
  else if (name[-1].symbol == '=' && name[-2].indent && trigger[1].indent)
    name -= 2;
  else
    return;
  TmStr alias = tm_token_text(source, name);
  if (tm_str_equal(alias, tm_token_text(source, trigger))) return;
  for (const TmToken *token = outline->tokens.code + 1; token->kind; token++)
    if (token[1].symbol == '(' && token[-1].symbol != '.' &&
        tm_str_equal(tm_token_text(source, token), alias))
      add_site(lint, sites, tm_unit_at(outline, token->span.start), token,
               (TmHit){token->span, hit.tags});
}

// Appends to `left` the hits that lie in #if arms that this outline leaves out.
static void lint_outline(TmLint *lint, TmOutline *outline, const TmHit *hit, const TmHit *end,
                         TmHit **left) {
  Site *sites = NULL;
  while (hit < end && !tm_deadline_passed()) {
    TmUnit *unit = tm_unit_at(outline, hit->span.start);
    const TmToken *token = unit ? tm_unit_token(unit, hit->span.start) : NULL;
    const TmHit *first = hit++;
    if (!token || !tm_span_has(token->span, first->span.start)) {
      if (!run_include_rules(lint, outline, *first) &&
          tm_is_dropped(&outline->tokens, first->span.start))
        arrput(*left, *first);
    } else if (token->symbol == TM_SYMBOL_RAW_STRING) {
      while (hit < end && hit->span.start < token->span.end) hit++;
      TmOutline *script = tm_embedded_outline(outline, hit[-1].span.start);
      if (script) lint_outline(lint, script, first, hit, left);
      tm_outline_free(script);
    } else {
      add_site(lint, &sites, unit, token, *first);
      if (outline->language == TM_PYTHON && token->kind == TM_TOKEN_WORD)
        add_renamed_sites(lint, &sites, outline, token, *first);
    }
  }
  TM_SORT(sites, compare_sites);
  for (size_t first = 0, next; first < arrlenu(sites) && !tm_deadline_passed(); first = next) {
    for (next = first; next < arrlenu(sites) && sites[next].unit == sites[first].unit;) next++;
    lint_unit(lint, sites + first, next - first);
  }
  arrfree(sites);
}

static int compare_findings(const void *left, const void *right) {
  const TmFinding *a = left, *b = right;
  if (a->span.start != b->span.start) return a->span.start < b->span.start ? -1 : 1;
  int order = strcmp(a->rule->name, b->rule->name);
  // A macro's one name can stand for several tensors.
  return order || !a->rule->on_file ? order : strcmp(a->message, b->message);
}

static void put_in_order(TmReport *report, TmSource *source) {
  TM_SORT(report->findings, compare_findings);
  size_t kept = 0;
  TM_EACH(finding, report->findings) {
    bool is_repeat = kept && compare_findings(finding, &report->findings[kept - 1]) == 0;
    if (is_repeat || finding->fix.grade == TM_FIX_NONE || report->refusal)
      arrfree(finding->fix.edits);
    if (!finding->fix.edits) finding->fix.grade = TM_FIX_NONE;
    finding->position = tm_source_position(source, finding->span.start);
    if (is_repeat)
      arrfree(finding->notes);
    else
      report->findings[kept++] = *finding;
  }
  arrsetlen(report->findings, kept);
}

bool tm_wants_file(const TmSettings *settings, const TmSource *source) {
  for (int i = 0; tm_rules[i]; i++)
    if (tm_set_has(&settings->rules, i) && tm_rules[i]->on_file)
      return tm_may_have_layout_bugs(source);
  return false;
}

static void run_file_rules(TmLint *lint) {
  for (int i = 0; tm_rules[i] && !tm_deadline_passed(); i++) {
    if (!tm_set_has(&lint->settings->rules, i) || !tm_rules[i]->on_file) continue;
    lint->rule = tm_rules[i];
    lint->rule->on_file(lint);
  }
  const TmSettings *settings = lint->settings;
  if (tm_runs(settings, tm_rule_undecided_layout.name) ||
      (!tm_runs(settings, "layout-mismatch") && !tm_runs(settings, "unchecked-layout")))
    return;
  TM_EACH(bug, tm_layout_bugs(lint->layouts))
    lint->report->undecided += bug->kind == TM_BUG_UNDECIDED;
}

static TmReport lint_code(const TmLinter *linter, TmSource *source, const TmHit *hits,
                          TmClangFile *clang) {
  TmReport report = {0};
  TmLint lint = {.settings = linter->settings,
                 .analysis = {.release = linter->settings->release,
                              .library = linter->library,
                              .clang = clang},
                 .report = &report,
                 .source = source};
  lint.layouts = tm_layouts_new(linter->codebase, source->host ? source->host : source,
                                (TmFlowOptions){linter->settings->release < TM_PRESERVE_BY_DEFAULT,
                                                linter->settings->contiguity_checks});
  run_file_rules(&lint);
  TmHit *left = NULL;
  // Each variant of the file takes the #if arms that hold the hits which are still left.
  for (int variant = 0; arrlen(hits) && variant < MOST_VARIANTS; variant++) {
    uint32_t *wanted = NULL;
    TM_EACH(hit, left) arrput(wanted, hit->span.start);
    TmOutline *outline =
        variant ? tm_outline_new(source, source->language, tm_source_body(source), wanted)
                : tm_lint_outline(&lint);
    TmHit *next = NULL;
    lint_outline(&lint, outline, hits, hits + arrlen(hits), &next);
    if (variant) tm_outline_free(outline);
    arrfree(wanted);
    arrfree(left);
    hits = left = next;
  }
  TM_EACH(hit, left) report_unparsed(&lint, source, hit->span);
  arrfree(left);
  tm_outline_free(lint.outline);
  tm_layouts_free(lint.layouts);
  tm_arena_free(&lint.analysis.arena);
  tm_library_trim(linter->library);
  put_in_order(&report, source);
  return report;
}

static void move_to_host(TmReport *report, const TmSource *code) {
  TM_EACH(finding, report->findings) {
    finding->span = tm_host_span(code, finding->span);
    TM_EACH(edit, finding->fix.edits) {
      edit->span = tm_host_span(code, edit->span);
      edit->text = tm_host_text(&report->arena, code, edit->span.start, edit->text);
    }
  }
}

TmReport tm_lint(const TmLinter *linter, TmSource *source, const TmHit *hits, TmClangFile *clang) {
  if (source->language != TM_HOST) return lint_code(linter, source, hits, clang);
  TmReport report = {0};
  if (!arrlen(hits) && !tm_wants_file(linter->settings, source)) return report;
  TmSource *code = tm_hosted_code(source, &report.refusal);
  if (code) {
    report = lint_code(linter, code, hits, NULL);
    move_to_host(&report, code);
  }
  tm_source_free(code);
  return report;
}

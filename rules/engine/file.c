#include "rules/engine/file.h"

#include "base/deadline.h"
#include "rewriters/clang_format.h"
#include "rules/engine/packed_report.h"

enum { MOST_PASSES = 32 };

// A version of the file, with what has been learnt about it.
typedef struct {
  TmHit *hits;
  TmClangFile clang;
  char **packed; // or NULL
} Version;

static Version version_of(const TmLinter *linter, const TmSource *source, const TmHit *hits) {
  Version version = {0};
  TM_EACH(hit, hits) arrput(version.hits, *hit);
  if (!hits) tm_find_hits(linter, source, &version.hits, NULL);
  version.clang = (TmClangFile){.clang = linter->clang, .source = source, .hits = version.hits};
  return version;
}

static void version_free(Version *version) {
  tm_clang_file_clear(&version->clang);
  arrfree(version->hits);
}

static bool can_ask_clang(const TmLinter *linter, const TmSource *source) {
  return linter->clang && source->language == TM_CPP && !tm_is_c(source);
}

static void lint_version(const TmLinter *linter, TmFileResult *result, Version *version) {
  TmSource *source = result->rewrite.current;
  tm_report_free(&result->report);
  result->report = tm_lint(linter, source, version->hits,
                           can_ask_clang(linter, source) ? &version->clang : NULL);
  if (version->packed && !version->clang.was_asked && !result->report.refusal)
    tm_pack_report(version->packed, &result->report);
  result->hidden = tm_filter(linter->settings, &result->rewrite, &result->report);
}

// Clang is asked up front with `always`, about any file with findings when fixing, and otherwise
// only if a rule needs it.
static TmFileResult first_look(const TmLinter *linter, TmSource *source, Version *version,
                               bool is_fixing) {
  TmFileResult result = {.rewrite = tm_rewrite_begin(source)};
  TmClangFile *clang = &version->clang;
  if (can_ask_clang(linter, source) && linter->settings->clang == TM_CLANG_ALWAYS && version->hits)
    tm_clang_parse(clang);
  lint_version(linter, &result, version);
  if (can_ask_clang(linter, source) && is_fixing && arrlen(result.report.findings) &&
      clang->state == TM_CLANG_UNASKED && tm_clang_parse(clang))
    lint_version(linter, &result, version);
  result.clang = clang->state;
  if (clang->problem) tm_append(&result.clang_problem, tm_str(clang->problem));
  return result;
}

TmFileResult tm_recall_source(const TmLinter *linter, TmSource *source, TmStr packed) {
  TmFileResult result = {tm_rewrite_begin(source), .report = tm_unpack_report(packed)};
  result.hidden = tm_filter(linter->settings, &result.rewrite, &result.report);
  return result;
}

TmFileResult tm_check_source(const TmLinter *linter, TmSource *source, const TmHit *hits,
                             char **packed) {
  Version version = version_of(linter, source, hits);
  version.packed = packed;
  TmFileResult result = first_look(linter, source, &version, false);
  version_free(&version);
  return result;
}

// Of one rule, or of all if `rule` is NULL.
static void withdraw_fixes(const TmLinter *linter, TmReport *report, const TmRule *rule,
                           const char *reason) {
  TM_EACH(finding, report->findings) {
    if ((rule && finding->rule != rule) || !tm_fix_applies(linter->settings, &finding->fix))
      continue;
    tm_withhold(&finding->fix, TM_FIX_NONE, tm_copy(&report->arena, tm_str(reason)));
    arrfree(finding->fix.edits);
  }
}

// Returns why the edited text cannot be accepted, or NULL.
static const char *objection(TmArena *arena, const Version *before, Version *after) {
  after->clang.state = before->clang.state;
  if (before->clang.state != TM_CLANG_PARSED) return NULL;
  after->clang.state = TM_CLANG_UNASKED;
  const char *error = tm_clang_parse(&after->clang)
                          ? tm_clang_new_error(&before->clang, &after->clang)
                          : after->clang.problem;
  return error ? tm_format(arena, "Clang rejects the rewritten file: %s", error) : NULL;
}

typedef struct {
  const TmRule *rule;
  const char *reason;
} Objection;

// Once a pass has been turned down, each takes one rule's fixes, so that the other rules' still
// land.
typedef struct {
  bool goes_by_rule;
  Objection *objections; // stb_ds array
  TmArena arena;
} Passes;

// Returns false once there is nothing more to apply.
static bool fix_once(const TmLinter *linter, TmFileResult *result, Version *version,
                     Passes *passes) {
  TM_EACH(earlier, passes->objections)
    withdraw_fixes(linter, &result->report, earlier->rule, earlier->reason);
  TmEdit *edits = NULL;
  const TmRule *first_rule = NULL;
  bool has_other_rules = false;
  TM_EACH(finding, result->report.findings) {
    if (!tm_fix_applies(linter->settings, &finding->fix)) continue;
    if (!first_rule) first_rule = finding->rule;
    if (passes->goes_by_rule && finding->rule != first_rule) continue;
    has_other_rules |= finding->rule != first_rule;
    if (tm_merge_edits(&edits, finding->fix.edits)) arrput(result->fixed_rules, finding->rule);
  }
  if (!edits) return false;

  TmSource *source = tm_rewrite_try(&result->rewrite, edits);
  Version next = source ? version_of(linter, source, NULL) : (Version){0};
  const char *reason =
      source ? objection(&passes->arena, version, &next) : "the rewritten file would not parse";
  if (reason) {
    passes->goes_by_rule = true;
    if (!has_other_rules) arrput(passes->objections, ((Objection){first_rule, reason}));
    arrsetlen(result->fixed_rules, result->fixed);
    version_free(&next);
    tm_source_free(source);
  } else {
    tm_rewrite_accept(&result->rewrite, source, edits);
    version_free(version);
    *version = next;
    result->fixed = arrlenu(result->fixed_rules);
    lint_version(linter, result, version);
  }
  arrfree(edits);
  return true;
}

// Fixes that keep calling for more, such as two rules that undo each other, must write nothing.
static void give_up(const TmLinter *linter, TmFileResult *result, Version *version) {
  version_free(version);
  tm_rewrite_undo(&result->rewrite);
  result->fixed = 0;
  TM_CLEAR(result->fixed_rules);
  *version = version_of(linter, result->rewrite.current, NULL);
  lint_version(linter, result, version);
  withdraw_fixes(linter, &result->report, NULL, "the fixes of this file never settle");
}

TmFileResult tm_fix_source(const TmLinter *linter, TmSource *source, const TmHit *hits) {
  Version version = version_of(linter, source, hits);
  TmFileResult result = first_look(linter, source, &version, true);
  Passes passes = {0};
  int count = 0;
  while (count < MOST_PASSES && !tm_deadline_passed() &&
         fix_once(linter, &result, &version, &passes))
    count++;
  if (count == MOST_PASSES) give_up(linter, &result, &version);
  arrfree(passes.objections);
  tm_arena_free(&passes.arena);
  version_free(&version);
  return result;
}

bool tm_format_result(const TmLinter *linter, TmFileResult *result, TmError *err) {
  if (!tm_clang_format(&result->rewrite, err)) return false;
  // What is left to find has moved.
  if (arrlen(result->report.findings)) {
    Version version = version_of(linter, result->rewrite.current, NULL);
    if (result->clang == TM_CLANG_PARSED) tm_clang_parse(&version.clang);
    lint_version(linter, result, &version);
    version_free(&version);
  }
  return true;
}

void tm_file_result_free(TmFileResult *result) {
  arrfree(result->fixed_rules);
  tm_rewrite_free(&result->rewrite);
  tm_report_free(&result->report);
  arrfree(result->clang_problem);
}

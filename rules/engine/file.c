#include "rules/engine/file.h"

#include "rewriters/clang_format.h"

enum { MOST_PASSES = 16 };

// A version of the file, with what has been learnt about it.
typedef struct {
  TmHit *hits;
  TmClangFile clang;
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
  return linter->clang && source->language == TM_CPP;
}

static void lint_version(const TmLinter *linter, TmFileResult *result, Version *version) {
  TmSource *source = result->rewrite.current;
  tm_report_free(&result->report);
  result->report = tm_lint(linter, source, version->hits,
                           can_ask_clang(linter, source) ? &version->clang : NULL);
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

TmFileResult tm_check_source(const TmLinter *linter, TmSource *source, const TmHit *hits) {
  Version version = version_of(linter, source, hits);
  TmFileResult result = first_look(linter, source, &version, false);
  version_free(&version);
  return result;
}

static void withdraw_fixes(const TmLinter *linter, TmReport *report, const char *reason) {
  TM_EACH(finding, report->findings) {
    if (!tm_fix_applies(linter->settings, &finding->fix)) continue;
    tm_withhold(&finding->fix, TM_FIX_NONE, reason);
    arrfree(finding->fix.edits);
  }
}

// Returns why the edited text cannot be accepted, or NULL.
static const char *objection(TmReport *report, const Version *before, Version *after) {
  after->clang.state = before->clang.state;
  if (before->clang.state != TM_CLANG_PARSED) return NULL;
  after->clang.state = TM_CLANG_UNASKED;
  const char *error = tm_clang_parse(&after->clang)
                          ? tm_clang_new_error(&before->clang, &after->clang)
                          : after->clang.problem;
  return error ? tm_format(&report->arena, "Clang rejects the rewritten file: %s", error) : NULL;
}

// Returns false once there is nothing more to apply.
static bool fix_once(const TmLinter *linter, TmFileResult *result, Version *version) {
  TmEdit *edits = NULL;
  TM_EACH(finding, result->report.findings)
    if (tm_fix_applies(linter->settings, &finding->fix) &&
        tm_merge_edits(&edits, finding->fix.edits))
      arrput(result->fixed_rules, finding->rule);
  if (!edits) return false;

  TmSource *source = tm_rewrite_try(&result->rewrite, edits);
  Version next = source ? version_of(linter, source, NULL) : (Version){0};
  const char *reason =
      source ? objection(&result->report, version, &next) : "the rewritten file would not parse";
  if (reason) {
    withdraw_fixes(linter, &result->report, reason);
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
  return !reason;
}

TmFileResult tm_fix_source(const TmLinter *linter, TmSource *source, const TmHit *hits) {
  Version version = version_of(linter, source, hits);
  TmFileResult result = first_look(linter, source, &version, true);
  for (int pass = 0; pass < MOST_PASSES && fix_once(linter, &result, &version);) pass++;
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

#include "cli/commands.h"

enum { MOST_CLANG_WARNINGS = 5 };

typedef struct {
  size_t findings, errors, undecided, fixed, changed_files, problems;
  TmHiddenCounts hidden;
  size_t by_grade[TM_FIX_NONE + 1];
  size_t by_clang_state[TM_CLANG_PARSED + 1];
  const char *why_no_clang;
} Tally;

static void say(const char *level, const char *message) {
  fprintf(stderr, "tensormod: %s: ", level);
  tm_write_plain(stderr, tm_str(message));
  putc('\n', stderr);
}

TmStatus tm_complain(const char *message) {
  say("error", message);
  return TM_FAILED;
}

static const char *plural(size_t count) { return count == 1 ? "" : "s"; }

static void count_file(Tally *tally, const TmRunFile *file) {
  const TmFileResult *result = &file->result;
  if (file->problem) tm_complain(file->problem);
  tally->problems += file->problem != NULL;
  tally->fixed += result->fixed;
  tally->changed_files += result->fixed > 0;
  tally->findings += arrlenu(result->report.findings);
  TM_EACH(finding, result->report.findings) {
    tally->errors += finding->severity == TM_ERROR_SEVERITY;
    tally->by_grade[tm_fix_applies(file->settings, &finding->fix) ? TM_FIX_SAFE
                                                                  : finding->fix.grade]++;
  }
  tally->undecided += result->report.undecided;
  tally->hidden.suppressed += result->hidden.suppressed;
  tally->hidden.baselined += result->hidden.baselined;
  tally->by_clang_state[result->clang]++;
  if (result->clang == TM_CLANG_UNAVAILABLE) tally->why_no_clang = result->clang_problem;
  if (result->clang != TM_CLANG_FAILED ||
      tally->by_clang_state[TM_CLANG_FAILED] > MOST_CLANG_WARNINGS)
    return;
  char *message = NULL;
  tm_appendf(&message, "Clang could not parse %s, so syntax alone was used: %s", file->path,
             result->clang_problem);
  say("warning", message);
  arrfree(message);
}

static void say_method(const Tally *tally) {
  size_t parsed = tally->by_clang_state[TM_CLANG_PARSED],
         failed = tally->by_clang_state[TM_CLANG_FAILED];
  if (parsed)
    fprintf(stderr, ", with Clang on %zu", parsed);
  else
    fputs(", by syntax alone", stderr);
  if (failed)
    fprintf(stderr, " (Clang could not parse %zu)", failed);
  else if (!parsed && tally->why_no_clang)
    fprintf(stderr, " (%s)", tally->why_no_clang);
  fputs(".\n", stderr);
}

TmStatus tm_summarise(const TmRun *run, const TmSettings *settings, TmOutcome outcome) {
  fflush(stdout);
  Tally tally = {.problems = arrlenu(run->list.problems)};
  TM_EACH(problem, run->list.problems) tm_complain(*problem);
  TM_EACH(file, run->files) count_file(&tally, file);
  size_t files = arrlenu(run->files);
  if (!files && tally.problems) return TM_FAILED;
  if (!files && !run->skipped) say("warning", "no C++, CUDA or Python files were found");

  if (outcome == TM_CHECKED || outcome == TM_RECORDED)
    fprintf(stderr, "%zu finding%s", tally.findings, plural(tally.findings));
  else
    fprintf(stderr, "%s %zu finding%s in %zu file%s; %zu remain%s",
            outcome == TM_FIXED     ? "Fixed"
            : outcome == TM_PATCHED ? "The patches fix"
                                    : "Would fix",
            tally.fixed, plural(tally.fixed), tally.changed_files, plural(tally.changed_files),
            tally.findings, tally.findings == 1 ? "s" : "");
  if (tally.hidden.baselined)
    fprintf(stderr, ", besides %zu in the baseline", tally.hidden.baselined);
  if (tally.hidden.suppressed)
    fprintf(stderr, "%s %zu suppressed", tally.hidden.baselined ? " and" : ", besides",
            tally.hidden.suppressed);
  if (run->skipped)
    fprintf(stderr, ". Checked %zu of %zu file%s", files, files + run->skipped,
            plural(files + run->skipped));
  else
    fprintf(stderr, ". Checked %zu file%s", files, plural(files));
  say_method(&tally);
  if (tally.undecided)
    fprintf(stderr,
            "The layout of %zu tensor%s stayed undecided; `--select undecided-layout` says why.\n",
            tally.undecided, plural(tally.undecided));
  if (outcome == TM_RECORDED) return tally.problems ? TM_FAILED : TM_CLEAN;
  if (tally.by_grade[TM_FIX_SAFE])
    fprintf(stderr, "%zu can be fixed with `tensormod fix`.\n", tally.by_grade[TM_FIX_SAFE]);
  for (TmGrade grade = TM_FIX_IF_STRIDED; grade < TM_FIX_NONE; grade++)
    if (tally.by_grade[grade])
      fprintf(stderr, "%zu can be fixed with `tensormod fix %s`.\n", tally.by_grade[grade],
              tm_flag_for(grade));
  if (tally.problems) return TM_FAILED;
  size_t failing = settings->passes_warnings ? tally.errors : tally.findings;
  return failing || (outcome == TM_PREVIEWED && tally.fixed) ? TM_FINDINGS : TM_CLEAN;
}

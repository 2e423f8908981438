#include "cli/verify_fixes.h"

#include "cli/lint.h"
#include "cli/verify_job.h"

// The gravest verdict that bears on a file, or NULL.
static const TmVerdict *verdict_on(const TmVerification *verification, const char *path) {
  const TmVerdict *gravest = NULL;
  TM_EACH(verdict, verification->verdicts)
    TM_EACH(covered, verdict->covers)
      if (strcmp(*covered, path) == 0 && (!gravest || verdict->kind > gravest->kind))
        gravest = verdict;
  return gravest;
}

// Fixing has used up the findings of the files that stay as they were, so they are found again.
static void restore_findings(TmRun *run, const TmOptions *options) {
  TmRun checked;
  TmError ignored; // the same job has just run
  tm_run_lint(options, false, &checked, &ignored);
  TM_EACH(file, run->files) {
    if (!file->problem) continue;
    TM_EACH(again, checked.files) {
      if (strcmp(again->path, file->path) != 0) continue;
      TmFileResult dropped = file->result;
      file->result = again->result;
      again->result = dropped;
    }
  }
  tm_run_free(&checked);
}

void tm_verify_fixes(TmRun *run, const TmOptions *options) {
  TmError failure, why;
  TmJobPlan plan;
  TmVerification verification = {0};
  bool ran = tm_plan_job(&plan, options, TM_COMPARE_VERSIONS, &failure) &&
             tm_add_run_files(&plan, run, options, &failure) &&
             tm_verify(&plan.job, &verification, &failure);
  size_t kept = 0, refused = 0;
  TM_EACH(file, run->files) {
    if (!file->result.fixed) continue;
    const TmVerdict *verdict = verdict_on(&verification, file->path);
    if (verdict && verdict->kind == TM_SAME) {
      kept++;
      continue;
    }
    const char *reason = !tm_can_verify(file->path, TM_COMPARE_VERSIONS) ? TM_CANNOT_VERIFY
                         : !ran                                          ? failure.message
                         : verdict                                       ? verdict->reason
                                   : "none of its code was run";
    const char *function = verdict && verdict->function ? verdict->function : "the rewrite";
    tm_fail(&why, "%s was left as it is: %s %s: %s", file->path, function,
            verdict && verdict->kind == TM_DIFFERS ? "differs" : "could not be verified", reason);
    tm_run_abandon(file, &why);
    refused++;
  }
  if (refused) restore_findings(run, options);
  if (kept)
    fprintf(stderr, "%zu file%s the same before and after.\n", kept, kept == 1 ? " ran" : "s ran");
  tm_verification_free(&verification);
  tm_job_plan_free(&plan);
}

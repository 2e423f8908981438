#include "cli/lint.h"
#include "cli/record.h"
#include "cli/review.h"

static TmStatus check(const TmOptions *options) {
  const char *baseline = tm_own_flag(options, "write-baseline");
  if (baseline && options->settings.since)
    return tm_complain("a baseline lists all of a file's findings, so --since cannot go with it");
  TmRun run;
  TmError err;
  bool ok = tm_run_lint(options, false, &run, &err) &&
            (!baseline || tm_record_baseline(&run, baseline, &err));
  size_t unlisted = ok ? tm_review_baselines(&run, options) : 0;
  if (ok && !baseline) tm_write_findings(options, &run, stdout);
  TmStatus status = ok ? tm_summarise(&run, &options->settings, baseline ? TM_RECORDED : TM_CHECKED)
                       : tm_complain(err.message);
  if (unlisted)
    fprintf(stderr,
            "%zu line%s of the baseline excuse%s nothing: --write-baseline drops such lines, and "
            "`--extend-select stale-baseline` lists them.\n",
            unlisted, unlisted == 1 ? "" : "s", unlisted == 1 ? "s" : "");
  tm_run_free(&run);
  return status;
}

const TmCliCommand tm_command_check = {
    "check", "Report findings; never writes to the sources",
    "Usage: tensormod check [FLAGS] [PATH...]\n"
    "\n"
    "Reports findings in the C++, CUDA and Python files under each path (default: the current\n"
    "folder). Files that git ignores are skipped.\n"
    "\n"
    "  --no-cache        Neither use nor keep the results of earlier runs\n"
    "  --write-baseline FILE\n"
    "                    Accept the findings: list them in this file, for "
    "--baseline\n" TM_LINT_FLAGS,
    check, "write-baseline= no-cache " TM_LINT_OWN_FLAGS};

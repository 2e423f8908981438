#include "cli/lint.h"

static TmStatus fix(const TmOptions *options) {
  return tm_run_lint(options, tm_own_flag(options, "diff") ? TM_PREVIEWED : TM_FIXED);
}

const TmCliCommand tm_command_fix = {
    "fix", "Rewrite the sources in place",
    "Usage: tensormod fix [FLAGS] [PATH...]\n"
    "\n"
    "Applies the fixes that cannot change what a program does, and reports what is left.\n"
    "\n"
    "  --diff            Print a patch for `git apply`, and write nothing\n" TM_LINT_FLAGS,
    fix, "diff"};

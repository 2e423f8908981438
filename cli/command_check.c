#include "cli/lint.h"

static TmStatus check(const TmOptions *options) { return tm_run_lint(options, TM_CHECKED); }

const TmCliCommand tm_command_check = {
    "check", "Report findings; never writes to the sources",
    "Usage: tensormod check [FLAGS] [PATH...]\n"
    "\n"
    "Reports findings in the C++, CUDA and Python files under each path (default: the current\n"
    "folder). Files that git ignores are skipped.\n"
    "\n" TM_LINT_FLAGS,
    check, ""};

// cli/review.c reports this.
#include "rules/engine/rule.h"

const TmRule tm_rule_stale_baseline = {
    .name = "stale-baseline",
    .summary = "A line of the baseline that excuses nothing",
    .details = "A line that has outlived its finding would hide that finding's return. `check` "
               "reports it if its\n"
               "rule ran on its file, or, when the file is gone, on the whole checkout.\n"
               "\n"
               "```sh\n"
               "tensormod check --extend-select stale-baseline\n"
               "```\n",
    .languages = TM_CPP | TM_PYTHON,
    .default_below = -1, // below no release
};

// rules/engine/filter.c reports this.
#include "rules/engine/rule.h"

const TmRule tm_rule_unused_suppression = {
    .name = "unused-suppression",
    .summary = "A comment that suppresses nothing",
    .details = "A suppression that has outlived its finding would hide the next one on that line. "
               "Names of rules\n"
               "that did not run are left alone, and so are other tools' names in `NOLINT` and "
               "`noqa`.\n"
               "\n"
               "```python\n"
               "y = torch.zeros(3)  # tensormod: ignore[like-missing-format]\n"
               "```\n",
    .languages = TM_CPP | TM_PYTHON,
    .default_below = -1, // below no release
};

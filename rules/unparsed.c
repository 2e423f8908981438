// The engine reports this itself.
#include "rules/engine/rule.h"

const TmRule tm_rule_unparsed = {
    .name = "unparsed",
    .summary = "A call that a rule should have seen, in code that does not parse",
    .details = "What could not be parsed is never counted as clean. The usual causes are a syntax "
               "error and a\n"
               "macro that stands for half a statement. This rule stays on under `--select`; "
               "`--ignore` turns it off.\n"
               "\n"
               "```cpp\n"
               "auto y = at::zeros_like(x, ;\n"
               "```\n",
    .languages = TM_CPP | TM_PYTHON,
};

#include "rules/layout/report.h"

static void check(TmLint *lint) { tm_report_layout_bugs(lint, TM_BUG_UNDECIDED); }

const TmRule tm_rule_undecided_layout = {
    .name = "undecided-layout",
    .summary = "Code assumes a layout, and the analysis cannot tell whether it holds",
    .details =
        "The summary counts the tensors for which the layout rules reached no verdict. Select this "
        "rule to list\n"
        "them, each with its reason, as in a review of new kernels.\n"
        "\n"
        "```python\n"
        "kernel[grid](self.norm(x), out, x.numel())  # what `self.norm` returns is not known\n"
        "```\n"
        "\n"
        "A `contiguous()` or a check settles the question.\n",
    .default_below = -1,
    .languages = TM_CPP | TM_PYTHON,
    .on_file = check,
};

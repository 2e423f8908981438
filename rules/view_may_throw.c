#include "rules/layout/report.h"

static void check(TmLint *lint) {
  tm_report_layout_bugs(lint, TM_BUG_VIEW);
  if (lint->settings->views_of_parameters) tm_report_layout_bugs(lint, TM_BUG_VIEW_OF_PARAMETER);
}

const TmRule tm_rule_view_may_throw = {
    .name = "view-may-throw",
    .summary = "A `view` that merges dimensions which may not be mergeable",
    .details =
        "`view` throws unless the dimensions that it merges lie in row-major order, without gaps. "
        "The rule reports\n"
        "a tensor that the project has transposed, sliced or expanded, and a gradient. With\n"
        "`views-of-parameters` it also reports an entry point's parameter.\n"
        "\n"
        "```diff\n"
        "-heads = attended.transpose(1, 2).view(batch, length, -1)\n"
        "+heads = attended.transpose(1, 2).reshape(batch, length, -1)\n"
        "```\n"
        "\n"
        "The fix writes `reshape` if nothing writes through the view. It needs `--unsafe-fixes`.\n",
    .group = "bugs",
    .languages = TM_CPP | TM_PYTHON,
    .on_file = check,
};

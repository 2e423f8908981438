#include "rules/layout/report.h"

static void check(TmLint *lint) { tm_report_layout_bugs(lint, TM_BUG_UNCHECKED); }

const TmRule tm_rule_unchecked_layout = {
    .name = "unchecked-layout",
    .summary = "An entry point's parameter reaches code that assumes a layout",
    .details = "A caller can pass a tensor with any strides. If nothing packs or checks it on the "
               "way to a kernel that\n"
               "ignores some of them, the results are silently wrong. Even a vector can have gaps: "
               "a matrix's column does.\n"
               "\n"
               "```diff\n"
               " def row_peaks(scores):\n"
               "+    scores = scores.contiguous()\n"
               "     rows, width = scores.shape\n"
               "     peak_kernel[(rows,)](scores, out, width)\n"
               "```\n"
               "\n"
               "An entry point is a function that code outside the project can call. A function or "
               "a binding that only\n"
               "the project calls is judged by what those callers pass. The fix packs a tensor "
               "that is only read, and\n"
               "checks one that is written. It needs `--unsafe-fixes`.\n",
    .group = "bugs",
    .languages = TM_CPP | TM_PYTHON,
    .on_file = check,
};

#include "rules/layout/report.h"

static void check(TmLint *lint) { tm_report_layout_bugs(lint, TM_BUG_DANGLING); }

const TmRule tm_rule_dangling_pointer = {
    .name = "dangling-pointer",
    .summary = "The address of a temporary copy outlives the copy",
    .details = "`contiguous()` returns the tensor itself if it can, so an address taken from its "
               "result works in every\n"
               "test. When it has to copy, the copy is freed at the end of the statement in C++, "
               "and at once in Python.\n"
               "\n"
               "```diff\n"
               "-const float *values = x.contiguous().data_ptr<float>();\n"
               "+auto x_packed = x.contiguous();\n"
               "+const float *values = x_packed.data_ptr<float>();\n"
               "```\n"
               "\n"
               "The fix names the copy. It needs `--unsafe-fixes`.\n",
    .severity = TM_ERROR_SEVERITY,
    .group = "bugs",
    .languages = TM_CPP | TM_PYTHON,
    .on_file = check,
};

#include "rules/layout/report.h"

static void check(TmLint *lint) { tm_report_layout_bugs(lint, TM_BUG_FAKE); }

const TmRule tm_rule_fake_mismatch = {
    .name = "fake-mismatch",
    .summary = "An operator's fake kernel gives other strides than the real one",
    .details = "`torch.compile` bakes the strides of a fake or meta kernel's results into its "
               "code, and asserts them when\n"
               "it runs. `opcheck` compares them only on the inputs that it is given.\n"
               "\n"
               "```diff\n"
               " @shifted.register_fake\n"
               " def _(x):\n"
               "-    return torch.empty_like(x)\n"
               "+    return torch.empty_like(x, memory_format=torch.contiguous_format)\n"
               "```\n"
               "\n"
               "The fix allocates as the real kernel does. It needs `--unsafe-fixes`.\n",
    .severity = TM_ERROR_SEVERITY,
    .group = "bugs",
    .languages = TM_CPP | TM_PYTHON,
    .on_file = check,
};

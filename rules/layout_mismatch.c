#include "rules/layout/report.h"

static void check(TmLint *lint) { tm_report_layout_bugs(lint, TM_BUG_MISMATCH); }

const TmRule tm_rule_layout_mismatch = {
    .name = "layout-mismatch",
    .summary = "Code is given a layout that it cannot handle, by the project or by autograd",
    .details = "A kernel or a loop that assumes a layout returns wrong numbers, silently, when it "
               "meets another. This\n"
               "rule reports the layouts that the project makes itself, or gets from autograd:\n"
               "\n"
               "- a `*_like` or `clone` result, which keeps its source's strides;\n"
               "- a transpose, a slice or an expansion;\n"
               "- a gradient, which is expanded after `sum()` and has wide rows after `cat`;\n"
               "- a write, or a `requires_grad`, that is lost in the copy which `contiguous` or "
               "`reshape` makes.\n"
               "\n"
               "```diff\n"
               "-out = torch.empty_like(x)\n"
               "+out = torch.empty_like(x, memory_format=torch.contiguous_format)\n"
               " kernel[grid](x.contiguous(), out, x.numel())\n"
               "```\n"
               "\n"
               "A finding about an allocation stands at the allocation, and any other where the "
               "tensor is handed over.\n"
               "The fix packs the tensor, allocates it contiguous, or copies back. It needs "
               "`--unsafe-fixes`.\n",
    .severity = TM_ERROR_SEVERITY,
    .group = "bugs",
    .languages = TM_CPP | TM_PYTHON,
    .on_file = check,
};

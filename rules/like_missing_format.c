#include "analyzer/meaning/callee.h"
#include "analyzer/meaning/tensor_api.h"
#include "rules/formats/add_format.h"

static bool is_worth_parsing(const TmUnit *unit, const TmToken *name) {
  return !tm_named_format(unit, name) && !tm_is_numpy_call(unit, name);
}

static void check(TmLint *lint, const TmNode *call) {
  TmCallee callee = tm_callee(&lint->analysis, lint->unit, call);
  if (!callee.is_torch || tm_api(callee.name) != TM_API_LIKE || !tm_argument_count(call)) return;
  TmFinding *finding = tm_report_missing_format(lint, call, callee);
  if (finding && callee.is_torch == TM_MAYBE)
    tm_withhold(&finding->fix, TM_FIX_UNSAFE, "it is not certain that this is PyTorch's function");
}

const TmRule tm_rule_like_missing_format = {
    .name = "like-missing-format",
    .summary = "A `*_like` call without a memory format",
    .details =
        "Since PyTorch 1.5, `empty_like`, `zeros_like`, `ones_like`, `full_like`, `rand_like`, "
        "`randn_like` and\n"
        "`randint_like` keep their input's strides. Before that they returned contiguous tensors. "
        "Naming the\n"
        "format says which of the two the code relies on. A format in `TensorOptions`, a variable "
        "or a macro\n"
        "counts as named.\n"
        "\n"
        "```diff\n"
        "-auto y = at::empty_like(x);\n"
        "+auto y = at::empty_like(x, at::MemoryFormat::Preserve);\n"
        "```\n"
        "\n"
        "The fix writes the format that the call already gets: Preserve, or Contiguous under "
        "`--torch 1.4`.\n"
        "`--spelling` chooses another. Any format throws on some sparse tensors, so the fix is "
        "safe only where\n"
        "the code shows the tensor to be strided; elsewhere it waits for `--assume-strided`.\n",
    .group = "explicit",
    .languages = TM_CPP | TM_PYTHON,
    .reads_formulas = true,
    .words = TM_LIKE_OPERATORS,
    .sift = tm_sift_tensor_calls,
    .is_worth_parsing = is_worth_parsing,
    .on_call = check,
};

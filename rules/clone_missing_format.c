#include "analyzer/meaning/callee.h"
#include "analyzer/meaning/types.h"
#include "rules/formats/add_format.h"

static bool is_worth_parsing(const TmUnit *unit, const TmToken *name) {
  return !tm_named_format(unit, name);
}

static void check(TmLint *lint, const TmNode *call) {
  TmCallee callee = tm_spelled_callee(&lint->analysis, lint->unit, call);
  bool is_method = tm_receiver(call) && !callee.is_torch;
  if (!tm_str_is(callee.name, "clone") ||
      (is_method ? tm_argument(call, 0) && !tm_is_null(tm_last(call)) : !tm_argument_count(call)))
    return;
  if (is_method) {
    TM_EACH_ARGUMENT(argument, call)
      if (argument->kind == TM_KEYWORD && !tm_str_is(argument->name, "memory_format")) return;
    callee.is_torch = tm_receiver_is_tensor(&lint->analysis, lint->unit, call);
  } else if (callee.is_torch == TM_MAYBE && !tm_is_python(lint)) {
    // Many classes have a `clone` of their own, so a bare one must be given a tensor.
    bool takes_tensor =
        tm_syntactic_type(&lint->analysis, lint->unit, tm_child(call, 1)) == TM_TYPE_TENSOR;
    callee = takes_tensor ? tm_callee(&lint->analysis, lint->unit, call) : (TmCallee){0};
  }
  TmFinding *finding = callee.is_torch ? tm_report_missing_format(lint, call, callee) : NULL;
  if (finding && callee.is_torch == TM_MAYBE)
    tm_withhold(&finding->fix, TM_FIX_UNSAFE, "it is not certain that this is a tensor");
}

const TmRule tm_rule_clone_missing_format = {
    .name = "clone-missing-format",
    .summary = "A tensor's `clone` without a memory format",
    .details = "Before PyTorch 1.5 a clone was contiguous; since then it keeps its source's "
               "strides. The rule is on by\n"
               "default below `--torch 1.5`, for code that still has to make that move.\n"
               "\n"
               "```diff\n"
               "-y = x.clone()\n"
               "+y = x.clone(memory_format=torch.contiguous_format)\n"
               "```\n"
               "\n"
               "The fix is graded as for `like-missing-format`. Objects that are known not to be "
               "tensors are left alone.\n"
               "Where the type is not known, the fix is unsafe.\n",
    .group = "explicit",
    .languages = TM_CPP | TM_PYTHON,
    .default_below = TM_PRESERVE_BY_DEFAULT,
    .reads_formulas = true,
    .words = "clone",
    .sift = tm_sift_tensor_calls,
    .is_worth_parsing = is_worth_parsing,
    .on_call = check,
};

#include "rewriters/includes.h"
#include "rules/engine/rule.h"

// The guard comes first, since a stream that is asked for earlier belongs to the wrong device.
static void add_guard(TmLint *lint, TmFix *fix, TmPlace tensor) {
  const TmModel *model = tensor.module && lint->unit ? tm_model(lint->unit) : NULL;
  const TmNode *first =
      model && model->root && !model->errors ? tm_first(tm_last(model->root)) : NULL;
  if (first && first->flags & TM_BRACED) first = tm_first(first);
  if (!first || first->flags & TM_PREPROCESSOR || tm_uses_stable_abi(lint->source) ||
      tm_unit_has_word(lint->unit, "device_guard"))
    return;
  TM_EACH_CHILD(parameter, model->root) {
    if (parameter->kind != TM_PARAMETER || parameter->name_span.start != tensor.span.start ||
        parameter->flags & TM_POINTER ||
        !tm_str_in(parameter->type, "Tensor at::Tensor torch::Tensor"))
      continue;
    tm_edit_insert_line(tm_editor(lint, fix), first->span.start,
                        TM_TEXT(lint,
                                "const at::OptionalDeviceGuard device_guard(at::device_of(%.*s));",
                                TM_FMT(parameter->name)));
    if (!tm_is_included(lint->unit->outline, "torch/extension.h", first->span.start) &&
        !tm_is_included(lint->unit->outline, "ATen/ATen.h", first->span.start))
      tm_edit_add_include(tm_editor(lint, fix), "ATen/DeviceGuard.h", first->span.start);
  }
}

static void check(TmLint *lint) {
  TmUnguarded *launches = tm_unguarded_launches(lint->layouts);
  TM_EACH(launch, launches) {
    TmFinding *finding =
        tm_report(lint, launch->call.span,
                  "`%.*s` runs on the current device, which nothing sets to that of its tensors",
                  TM_FMT(tm_place_text(launch->call)));
    finding->help = "guard the device at the start of the function";
    tm_withhold(&finding->fix, TM_FIX_UNSAFE, "it changes the device that the kernel runs on");
    lint->unit = tm_unit_at(tm_lint_outline(lint), launch->call.span.start);
    add_guard(lint, &finding->fix, launch->tensor);
    if (!finding->fix.edits)
      tm_withhold(&finding->fix, TM_FIX_NONE, "no parameter is sure to be on the kernel's device");
  }
  arrfree(launches);
}

const TmRule tm_rule_missing_device_guard = {
    .name = "missing-device-guard",
    .summary = "A kernel launch that ignores the device of its tensors",
    .details =
        "A kernel runs on the current device. With tensors on `cuda:1`, it reads memory that is "
        "not\n"
        "its own, or fails. The rule reports a `<<<...>>>` launch that Python can reach with no "
        "guard on\n"
        "the way: one in a C++ caller or in the Python wrapper counts. A launcher that takes only\n"
        "pointers is reported where its caller has the tensors.\n"
        "\n"
        "```diff\n"
        " void negate_(at::Tensor x) {\n"
        "+  const at::OptionalDeviceGuard device_guard(at::device_of(x));\n"
        "   negate<<<blocks, threads, 0, stream>>>(x.data_ptr<float>(), x.numel());\n"
        "```\n"
        "\n"
        "The fix needs `--unsafe-fixes`.\n",
    .group = "bugs upgrade",
    .languages = TM_CPP,
    .on_file = check,
};

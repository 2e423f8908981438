#include "rules/caffe2/operator.h"
#include "rules/caffe2/output_rewrite.h"

enum { LONGEST_QUALIFIER = 64 };

// An output is a pointer, or else a reference to `*Output(i)`; members are resized with a dot.
static void sift(TmSieve sieve) {
  const TmSource *source = sieve.source;
  bool has_output = tm_source_has(source, "Output"), has_reference = false;
  for (const char *at = source->text;
       has_output && !has_reference && (at = tm_source_find(source, at, tm_str("Output"))); at++) {
    const char *start = at;
    while (start > source->text && at - start < LONGEST_QUALIFIER && !strchr("=;(,*", start[-1]))
      start--;
    has_reference = start > source->text && start[-1] == '*' && strchr("(< ", at[strlen("Output")]);
  }
  TM_EACH(hit, sieve.hits) {
    const char *before = source->text + hit->span.start - (hit->span.start > 0);
    bool is_on_object = *before == '.' && before > source->text && before[-1] != ')';
    if (!has_output || (is_on_object && !has_reference)) hit->tags &= ~sieve.bit;
  }
}

static bool is_worth_parsing(const TmUnit *unit, const TmToken *name) {
  const TmSource *source = unit->outline->source;
  const TmToken *object = name - 2;
  if (name[-1].symbol != TM_SYMBOL_ARROW && name[-1].symbol != '.') return false;
  if (object->kind != TM_TOKEN_WORD)
    return object->partner < 0 &&
           tm_str_has(tm_source_text(source, (TmSpan){unit->first->span.start, name->span.start}),
                      "Output");
  // Look back for `object = ... Output`.
  for (const TmToken *token = object - 1; token >= unit->first; token--) {
    if (token[1].symbol != '=' ||
        !tm_str_equal(tm_token_text(source, token), tm_token_text(source, object)))
      continue;
    for (const TmToken *value = token + 2; value < name && value->symbol != ';';
         value = tm_token_skip(value))
      if (tm_token_is(source, value, "Output")) return true;
  }
  return false;
}

// Whether code that the model does not show names the variable: an #if arm, a macro or a parse
// error.
static bool is_used_out_of_sight(const TmUnit *unit, const TmOutputFlow *flow) {
  const TmOutline *outline = unit->outline;
  if (unit->model->errors) return true;
  if (!flow->variable) return false;
  TM_EACH(arm, outline->tokens.dropped)
    if (tm_span_has(tm_unit_span(unit), arm->start) &&
        tm_str_has_word(tm_source_text(outline->source, *arm), flow->variable->name))
      return true;
  TM_EACH(macro, outline->macros) {
    TmStr body = tm_source_text(outline->source,
                                (TmSpan){macro->body[-1].span.end, tm_unit_span(macro).end});
    TmStr head = tm_source_text(outline->source,
                                (TmSpan){macro->first->span.start, macro->body[-1].span.end});
    if (macro != unit && tm_str_has_word(body, flow->variable->name) &&
        !tm_str_has_word(head, flow->variable->name) &&
        tm_str_has_word(tm_unit_text(unit), macro->name))
      return true;
  }
  return false;
}

// Caffe2's own tensors are always contiguous; one that wraps an ATen tensor need not be.
static bool may_be_strided(const TmUnit *unit, const TmNode *resize) {
  const TmNode *model = tm_is_call(resize, "ResizeLike") ? tm_argument(resize, 0) : NULL;
  if (!model || tm_input_behind(model)) return false;
  TmStr text = tm_unit_text(unit);
  return tm_str_has(text, "at::Tensor") || tm_str_has(text, "torch::") ||
         tm_unit_has_word(unit, "transpose permute as_strided set_sizes_and_strides");
}

// The differences that do not depend on the order of statements.
static void judge_setting(TmLint *lint, const TmOutputFlow *flow, TmFix *fix) {
  const TmNode *device = tm_argument(flow->output, 1);
  if ((device && !tm_str_in(device->name, "CPU kCPU")) ||
      tm_unit_has_word(lint->unit, "DeviceGuard CUDAGuard SwitchToDevice CaffeCudaSetDevice"))
    tm_withhold(fix, TM_FIX_UNSAFE,
                "a tensor with another device index than the one asked for would be replaced "
                "instead of kept");
  for (size_t i = 0; i < flow->count; i++)
    if (may_be_strided(lint->unit, flow->resizes[i].call))
      tm_withhold(
          fix, TM_FIX_UNSAFE,
          "`ResizeLike` throws on a tensor that is not contiguous, and `Output` would accept it");
  if (is_used_out_of_sight(lint->unit, flow))
    tm_withhold(fix, TM_FIX_UNSAFE,
                "a macro, an #if or code that does not parse may use the output too");
  if (!fix->grade && tm_is_exported_to_c10(lint))
    tm_withhold(fix, TM_FIX_UNSAFE,
                "the operator is exported to c10, where an output of another type would be "
                "replaced instead of retyped");
}

static void check(TmLint *lint, const TmNode *call) {
  TmOutputFlow flow;
  if (!tm_find_output(lint->unit, call, &flow)) return;
  tm_follow_output(lint, &flow);
  bool is_first = false;
  for (size_t i = 0; i < flow.count; i++) is_first |= flow.resizes[i].call == call;
  if (!is_first && flow.count) return; // it resizes a tensor that is allocated already

  TmFinding *finding =
      tm_report(lint, call->name_span,
                "`Output` followed by `%.*s` sizes and types the tensor in separate steps",
                TM_FMT(call->name));
  finding->help = "pass the sizes and the type to `Output`";
  finding->fix = flow.verdict;
  if (!is_first)
    tm_withhold(&finding->fix, TM_FIX_NONE,
                "the resize is not a statement in the block that calls `Output`");
  else
    tm_rewrite_output(lint, &flow, &finding->fix);
  judge_setting(lint, &flow, &finding->fix);
}

const TmRule tm_rule_output_resize = {
    .name = "output-resize",
    .summary = "Caffe2's `Output(i)` followed by `ResizeLike` or `Resize`",
    .details =
        "`Output(i, sizes, dtype)` fetches, sizes and types an output in one step, so the tensor "
        "is never left\n"
        "half made. The type is taken from `mutable_data<T>()`, and the declaration moves to the "
        "resize.\n"
        "\n"
        "```diff\n"
        "-auto* Y = Output(0);\n"
        " CAFFE_ENFORCE_EQ(X.dim(), 2);\n"
        "-Y->ResizeLike(X);\n"
        "+auto* Y = Output(0, X.sizes(), at::dtype<float>());\n"
        " float* y = Y->mutable_data<float>();\n"
        "```\n"
        "\n"
        "The fix is unsafe, and says why, when the two forms can be told apart:\n"
        "\n"
        "- an input is read between the resize and `mutable_data`, it may differ from the output "
        "in size or\n"
        "  type, and no schema forbids running in place;\n"
        "- the output is used before the resize, or in any way but its shape before "
        "`mutable_data`;\n"
        "- some path misses the resize or `mutable_data`, or branches ask for different types;\n"
        "- the model of `ResizeLike` may not be contiguous;\n"
        "- a device other than the CPU is named, or the operator is exported to c10;\n"
        "- the type of the sizes is not known.\n"
        "\n"
        "A run that throws counts as failed in both forms, whatever it leaves in its outputs. An "
        "input of\n"
        "the output's type may be read in the same statement as `mutable_data`, where C++ sets no "
        "order.\n",
    .group = "upgrade",
    .languages = TM_CPP,
    .words = "Resize ResizeLike",
    .sift = sift,
    .is_worth_parsing = is_worth_parsing,
    .on_call = check,
    .needs_function = true,
};

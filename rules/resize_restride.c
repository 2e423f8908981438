#include "analyzer/meaning/effects.h"
#include "analyzer/syntax/phrase.h"
#include "rules/caffe2/output_flow.h"
#include "rules/formats/add_format.h"
#include "rules/formats/channels_last.h"

enum { RESIZE_WITH_FORMAT = 104, CHANNELS_LAST_3D = 105 };

static const TmSpelling channels_last[] = {
    {TM_FORMAT_OTHER, "at::MemoryFormat::ChannelsLast", "channels_last"},
    {TM_FORMAT_OTHER, "at::MemoryFormat::ChannelsLast3d", "channels_last_3d"}};

static bool is_worth_parsing(const TmUnit *unit, const TmToken *name) {
  TmStr before =
      tm_source_text(unit->outline->source, (TmSpan){unit->first->span.start, name->span.start});
  return tm_str_has_word(before, tm_str("resize_")) ||
         tm_str_has_word(before, tm_str("resize_as_"));
}

// The tensor that a restride is called on, or NULL.
static const TmNode *restrided(const TmNode *call) {
  const TmNode *object =
      tm_is_call(call, "as_strided_ empty_tensor_restride") ? tm_receiver(call) : NULL;
  if (!object || tm_str_is(call->name, "as_strided_")) return object;
  return tm_is_call(object, "unsafeGetTensorImpl getIntrusivePtr") ? tm_receiver(object) : NULL;
}

static bool is_bare_resize(const TmLint *lint, const TmNode *call) {
  if (!tm_is_call(call, "resize_ resize_as_") || !tm_receiver(call) || !tm_argument(call, 0))
    return false;
  return tm_is_python(lint) ? tm_last(call)->kind != TM_KEYWORD : tm_argument_count(call) == 1;
}

// The expression that is all of a statement, or NULL.
static const TmNode *whole_of(const TmNode *statement) {
  return statement->kind == TM_STATEMENT && tm_child_count(statement) == 1 ? statement + 1 : NULL;
}

// Whether the code names the tensor, or a variable that was made from it.
static bool reads(const TmNode *code, const TmNode *tensor) {
  TM_EACH_NODE(node, code)
    if (tm_same_expression(node, tensor) || tm_same_expression(tm_definition(node), tensor) ||
        (node->variable && node->variable == tm_definition(tensor)->variable))
      return true;
  return false;
}

// The resize in the same block that is the tensor's last use before the restride, or NULL.
static const TmNode *earlier_resize(const TmLint *lint, const TmNode *restride,
                                    const TmNode *tensor) {
  const TmNode *statement = restride->parent, *resize = NULL;
  if (whole_of(statement) != restride || statement->parent->kind != TM_BLOCK) return NULL;
  for (const TmNode *other = statement->parent + 1; other < statement; other = tm_after(other)) {
    const TmNode *call = whole_of(other);
    if (is_bare_resize(lint, call) && tm_same_expression(tm_receiver(call), tensor))
      resize = call;
    else if (resize && (reads(other, tensor) || tm_exits_between(other, tm_after(other))))
      resize = NULL;
  }
  return resize;
}

// The format whose strides `as_strided_` writes out, or NULL.
static const TmSpelling *spelled_format(const TmLint *lint, const TmNode *resize,
                                        const TmNode *restride) {
  if (!tm_str_is(resize->name, "resize_") || tm_argument_count(restride) != 2 ||
      !tm_argument(restride, 1))
    return NULL;
  TmItems sizes = tm_items_of(tm_argument(restride, 0)),
          resized = tm_argument_count(resize) == 1
                        ? tm_items_of(tm_argument(resize, 0))
                        : (TmItems){tm_argument(resize, 0), tm_argument_count(resize)};
  if (resized.count != sizes.count ||
      !tm_are_channels_last(sizes, tm_items_of(tm_argument(restride, 1))) ||
      (sizes.count == 5 && lint->settings->release < CHANNELS_LAST_3D))
    return NULL;
  for (const TmNode *a = sizes.first, *b = resized.first; a; a = tm_next(a), b = tm_next(b))
    if (!tm_same_expression(a, b)) return NULL;
  return &channels_last[sizes.count - 4];
}

// Another tensor's resize or restride, or a declaration that only reads.
static bool is_independent(const TmNode *statement) {
  const TmNode *call = whole_of(statement);
  if (!restrided(call) && !tm_is_call(call, "resize_ resize_as_"))
    return statement->kind == TM_STATEMENT && tm_only_reads(statement);
  TM_EACH_ARGUMENT(argument, call)
    if (!tm_only_reads(argument)) return false;
  return true;
}

// The restride's arguments are now evaluated before the resize, and once.
static void judge_order(TmFix *fix, const TmNode *resize, const TmNode *restride) {
  const TmNode *tensor = tm_receiver(resize), *from = tm_after(resize);
  bool is_chained = tm_contains(restride, resize);
  TM_EACH_ARGUMENT(argument, restride) {
    if (!is_chained && tm_changes_between(argument, from, restride))
      tm_withhold(fix, TM_FIX_NONE, "what the restride is given is set after the resize");
    if (reads(argument, tensor))
      tm_withhold(fix, TM_FIX_UNSAFE,
                  "the restride reads the tensor, and would see it before the resize");
    if (!tm_only_reads(argument))
      tm_withhold(fix, TM_FIX_UNSAFE, "the restride's arguments may have effects");
  }
  if (is_chained) return;
  if (!tm_only_reads(tensor) || tm_changes_between(tensor, from, restride))
    tm_withhold(fix, TM_FIX_NONE, "the two calls may be on different tensors");
  for (const TmNode *other = from; other < restride->parent; other = tm_after(other)) {
    if (!is_independent(other))
      tm_withhold(fix, TM_FIX_UNSAFE,
                  "a statement between the two calls may use the tensor or throw");
    const TmNode *call = whole_of(other), *changed = restrided(call) ? restrided(call)
                                                     : call && call->kind == TM_CALL
                                                         ? tm_receiver(call)
                                                         : NULL;
    TM_EACH_ARGUMENT(argument, restride)
      if (changed && reads(argument, changed))
        tm_withhold(fix, TM_FIX_UNSAFE,
                    "the restride reads a tensor that changes after the resize");
  }
}

static void judge_tensor(TmLint *lint, TmFix *fix, const TmNode *resize, const TmNode *restride) {
  const TmNode *tensor = tm_receiver(resize);
  if (tm_format_spelled(tm_definition(tm_last(restride))->name) == TM_FORMAT_PRESERVE)
    tm_withhold(fix, TM_FIX_UNSAFE, "a restride to Preserve throws");
  TmSiteFacts facts = tm_facts_of_call(lint, resize);
  if (facts.is_near_sparse ||
      tm_unit_has_word(lint->unit,
                       "names has_names refine_names rename rename_ Dimname DimnameList"))
    tm_withhold(fix, TM_FIX_UNSAFE,
                "this code deals in sparse, quantized or named tensors, where a resize with a "
                "format throws");
  if (tm_is_call(tm_definition(tensor), "expand expand_as broadcast_to"))
    tm_withhold(fix, TM_FIX_UNSAFE, "an expanded tensor would reach past its storage");
  if (tm_str_is(resize->name, "resize_") && !facts.is_strided)
    tm_withhold(fix, TM_FIX_IF_STRIDED,
                "nothing here shows that the tensor is an ordinary one, and a format throws on a "
                "quantized or named one");
}

static void check(TmLint *lint, const TmNode *restride) {
  const TmNode *tensor = restrided(restride);
  if (!tensor || lint->settings->release < RESIZE_WITH_FORMAT) return;
  const TmNode *resize =
      is_bare_resize(lint, tensor) ? tensor : earlier_resize(lint, restride, tensor);
  if (!resize) return;
  TmSpelling given = {
      .cpp = TM_TEXT(lint, "%.*s", TM_FMT(tm_node_text(lint->unit, tm_last(restride))))};
  const TmSpelling *format = tm_str_is(restride->name, "as_strided_")
                                 ? spelled_format(lint, resize, restride)
                             : tm_argument_count(restride) == 1 && !tm_is_python(lint) ? &given
                                                                                       : NULL;
  if (!format) return;

  TmFinding *finding =
      tm_report(lint, resize->name_span, "`%.*s` followed by `%.*s` sets the strides by hand",
                TM_FMT(resize->name), TM_FMT(restride->name));
  finding->help = TM_TEXT(lint, "pass the format to `%.*s`", TM_FMT(resize->name));
  TmFix *fix = &finding->fix;
  TmEditor editor = tm_editor(lint, fix);
  tm_write_format(lint, fix, resize, (TmCallee){TM_YES, resize->name, false}, (TmFormatArgument){0},
                  *format);
  TmSpan gone = resize == tensor
                    ? (TmSpan){resize->span.end, tm_bare_span(lint->unit, restride).end}
                    : restride->parent->span;
  uint32_t start = tm_statement_of(resize)->span.start;
  const char *comments = tm_comments_within(editor, gone, start);
  if (*comments) tm_edit_replace(editor, (TmSpan){start, start}, comments);
  if (resize == tensor)
    tm_edit_replace(editor, gone, "");
  else
    tm_edit_delete_statement(editor, gone);
  if (tm_has_directive(lint->unit, (TmSpan){resize->span.start, restride->span.end}))
    tm_withhold(fix, TM_FIX_NONE, "an #if lies between the two calls");
  judge_order(fix, resize, restride);
  judge_tensor(lint, fix, resize, restride);
}

const TmRule tm_rule_resize_restride = {
    .name = "resize-restride",
    .summary = "A resize followed by a manual restride",
    .details =
        "From PyTorch 1.4, `resize_` and `resize_as_` take a memory format. That replaces "
        "`empty_tensor_restride`\n"
        "after either, and `as_strided_` with channels-last strides (2D or 3D, with factors in any "
        "order).\n"
        "A resize that has no restride never gains a format.\n"
        "\n"
        "```diff\n"
        "-y.resize_({N, C, H, W}).as_strided_({N, C, H, W}, {C * H * W, 1, W * C, C});\n"
        "+y.resize_({N, C, H, W}, at::MemoryFormat::ChannelsLast);\n"
        "-dx.resize_as_(x);\n"
        "-dx.unsafeGetTensorImpl()->empty_tensor_restride(format);\n"
        "+dx.resize_as_(x, format);\n"
        "```\n"
        "\n"
        "`resize_` with a format throws on quantized and named tensors, so the fix waits for "
        "`--assume-strided`\n"
        "unless the code shows an ordinary tensor. It is unsafe if the restride's arguments read "
        "the tensor or have\n"
        "effects, or if anything but reads and other tensors' resizes lies between the calls.\n",
    .group = "upgrade",
    .languages = TM_CPP | TM_PYTHON,
    .words = "as_strided_ empty_tensor_restride",
    .is_worth_parsing = is_worth_parsing,
    .on_call = check,
    .needs_function = true,
};

#include "analyzer/meaning/effects.h"
#include "analyzer/syntax/phrase.h"
#include "rules/caffe2/alias_test.h"
#include "rules/caffe2/operator.h"
#include "rules/caffe2/output_flow.h"

// Protocol buffers have a `CopyFrom` too.
static void sift(TmSieve sieve) {
  if (sieve.settings->release >= TM_OUTPUT_HELPERS &&
      (tm_source_has(sieve.source, "Output(") || tm_source_has(sieve.source, "Output<")))
    return;
  TM_EACH(hit, sieve.hits) hit->tags &= ~sieve.bit;
}

static bool is_worth_parsing(const TmUnit *unit, const TmToken *name) {
  TmPhrase object = tm_object_of(unit, name);
  TmPhrase value = tm_phrase_is_word(object) ? tm_binding_of(unit, object.first).value : object;
  return tm_str_has(tm_phrase_text(unit, value), "Output");
}

static const char *spell_call(TmLint *lint, TmFix *fix, const TmNode *output, const TmNode *copy) {
  const TmUnit *unit = lint->unit;
  const TmNode *source = tm_argument(copy, 0), *device = tm_argument(output, 1);
  TmStr text = tm_node_text(unit, source);
  const char *options =
      source->kind == TM_UNARY && tm_str_is(source->name, "*") && source[1].kind != TM_UNARY &&
              source[1].span.end == source->span.end
          ? TM_TEXT(lint, "at::dtype(%.*s->dtype())", TM_FMT(tm_node_text(unit, source + 1)))
          : TM_TEXT(lint,
                    source->kind <= TM_CALL || source->kind == TM_INDEX
                        ? "at::dtype(%.*s.dtype())"
                        : "at::dtype((%.*s).dtype())",
                    TM_FMT(text));
  if (device)
    options = TM_TEXT(lint, "%s.device(%.*s)", options, TM_FMT(tm_node_text(unit, device)));
  if (!tm_only_reads(source))
    tm_withhold(fix, TM_FIX_UNSAFE, "the source would be evaluated twice");
  if ((device && !tm_str_in(device->name, "CPU kCPU")) ||
      tm_unit_has_word(unit, "DeviceGuard CUDAGuard SwitchToDevice CaffeCudaSetDevice"))
    tm_withhold(fix, TM_FIX_UNSAFE,
                "a tensor with another device index than the one asked for would be replaced "
                "instead of kept");
  return TM_TEXT(lint, "%sOutputTensorCopyFrom(%.*s, %s, ", tm_operator_qualifier(lint, output),
                 TM_FMT(tm_node_text(unit, tm_argument(output, 0))), options);
}

// Whether nothing after the copy can use the variable.
static bool is_last_use(const TmNode *use) {
  const TmNode *block = tm_enclosing(use, TM_BLOCK);
  return !use->next_use ||
         (!tm_contains(block, use->next_use) && tm_last(block)->kind == TM_RETURN);
}

// Whether a statement lies right in the variable's block, with no way out before it.
static bool always_follows(const TmNode *binding, const TmNode *statement) {
  return statement->parent == binding->parent->parent &&
         !tm_exits_between(tm_after(binding), statement);
}

// `if (Y != &X) Y->CopyFrom(X);`, with no other use of Y: the test changes too, and Y goes.
static bool rewrite_guard(TmLint *lint, TmFix *fix, const TmOutputFlow *flow, const TmNode *copy) {
  const TmNode *first = flow->variable->first_use;
  TmAliasTest alias;
  if (first->next_use != tm_receiver(copy) || first->next_use->next_use ||
      !tm_read_alias_test(first, &alias) || tm_guarded_statement(&alias) != copy->parent ||
      !always_follows(flow->binding, alias.test->parent))
    return false;
  tm_rewrite_alias_test(lint, &alias, fix);
  return true;
}

// output-resize must see the variable without this use. An edit that changes nothing makes its fix
// overlap this one, and so wait for the next pass.
static void delay_resizes(TmLint *lint, TmFix *fix, const TmNode *use) {
  if (!lint->settings->unsafe_fixes || !tm_runs(lint->settings, "output-resize")) return;
  while ((use = use->next_use))
    if (tm_is_call(tm_method_on(use), "Resize ResizeLike"))
      tm_edit_replace(tm_editor(lint, fix), tm_method_on(use)->name_span,
                      TM_TEXT(lint, "%.*s", TM_FMT(tm_method_on(use)->name)));
}

// Decides what becomes of the variable, and returns what to write before the new call.
static const char *place_variable(TmLint *lint, TmFix *fix, const TmOutputFlow *flow,
                                  const TmNode *copy) {
  const TmNode *binding = flow->binding, *use = tm_receiver(copy);
  const TmSource *source = lint->unit->outline->source;
  if (binding->kind != TM_DECLARE || flow->variable->bindings > 1 || !(copy->flags & TM_ARROW)) {
    tm_withhold(fix, TM_FIX_NONE, "the variable is not a pointer that is set once");
    return "";
  }
  if (tm_changes_between(tm_argument(flow->output, 0), tm_after(flow->output), copy))
    tm_withhold(fix, TM_FIX_NONE, "the output's index changes before the copy");
  if (tm_enclosing(binding, TM_FUNCTION) != tm_enclosing(copy, TM_FUNCTION))
    tm_withhold(fix, TM_FIX_NONE, "the copy is in a lambda");
  TmStr declaration =
      tm_source_text(source, (TmSpan){binding->parent->span.start, flow->output->span.start});
  bool is_alone = binding->parent->kind == TM_STATEMENT && tm_child_count(binding->parent) == 1;
  bool moves =
      is_alone && flow->variable->first_use == use && always_follows(binding, copy->parent);
  if (moves || (is_alone && rewrite_guard(lint, fix, flow, copy))) {
    tm_edit_delete_statement(tm_editor(lint, fix), binding->parent->span);
    // A macro's variables may be used after it.
    return moves && (use->next_use || lint->unit->kind == TM_UNIT_MACRO)
               ? TM_TEXT(lint, "%.*s", TM_FMT(declaration))
               : "";
  }
  if (!tm_has_lasting_use(flow->variable))
    tm_withhold(fix, TM_FIX_UNSAFE, "the output's variable may be left unused");
  delay_resizes(lint, fix, use);
  const TmNode *loop = tm_enclosing(copy, TM_LOOP);
  if (is_last_use(use) && !(loop && loop > binding)) return "";
  if (tm_str_has_word(declaration, tm_str("const")))
    tm_withhold(fix, TM_FIX_NONE, "the variable can neither move nor be assigned again");
  return TM_TEXT(lint, "%.*s = ", TM_FMT(tm_node_text(lint->unit, use)));
}

static void check(TmLint *lint, const TmNode *copy) {
  TmOutputFlow flow;
  size_t count = tm_argument_count(copy);
  if (count < 1 || count > 2 || !tm_find_output(lint->unit, copy, &flow)) return;
  TmFinding *finding = tm_report(
      lint, copy->name_span,
      "`Output` followed by `CopyFrom` fetches the tensor before its size and type are known");
  finding->help = "use `OutputTensorCopyFrom`";
  TmFix *fix = &finding->fix;
  const TmToken *open = tm_open_parenthesis(lint->unit, copy);
  if (copy->parent->kind != TM_STATEMENT || !open) {
    tm_withhold(fix, TM_FIX_NONE, "the copy is not a statement of its own");
    return;
  }
  const char *lead = flow.binding ? place_variable(lint, fix, &flow, copy) : "";
  // The arguments stay as they are, and follow the new ones on their line if they did before.
  TmSpan head = {tm_bare_span(lint->unit, copy).start, open->span.end};
  const char *call = spell_call(lint, fix, flow.output, copy);
  bool is_wrapped = strchr(" \r\n", lint->unit->outline->source->text[head.end]);
  TmEditor editor = tm_editor(lint, fix);
  tm_edit_replace(editor, head,
                  TM_TEXT(lint, "%s%s%.*s", tm_comments_within(editor, head, head.start), lead,
                          (int)strlen(call) - is_wrapped, call));
  if (tm_has_directive(lint->unit, copy->span))
    tm_withhold(fix, TM_FIX_NONE, "an #if lies inside the copy");
  if (flow.binding && lint->unit->model->errors)
    tm_withhold(fix, TM_FIX_UNSAFE, "code that does not parse may use the output too");
  if (!fix->grade && tm_is_exported_to_c10(lint))
    tm_withhold(fix, TM_FIX_UNSAFE,
                "the operator is exported to c10, where an output of another type would be "
                "replaced instead of retyped");
}

const TmRule tm_rule_output_copy_from = {
    .name = "output-copy-from",
    .summary = "Caffe2's `Output(i)` followed by `CopyFrom`",
    .details = "`OutputTensorCopyFrom` fetches an output with its source's size and type, and "
               "copies into it.\n"
               "\n"
               "```diff\n"
               "-auto* Y = Output(0);\n"
               "-Y->CopyFrom(X, true /*async*/);\n"
               "+OutputTensorCopyFrom(0, at::dtype(X.dtype()), X, true /*async*/);\n"
               "```\n"
               "\n"
               "The declaration moves to the copy where it can, and stays where another path needs "
               "it. The fix is unsafe if the\n"
               "source has effects, since it is named twice, if a device other than the CPU is "
               "named, or if the operator is\n"
               "exported to c10.\n",
    .group = "upgrade",
    .languages = TM_CPP,
    .words = "CopyFrom",
    .sift = sift,
    .is_worth_parsing = is_worth_parsing,
    .on_call = check,
    .needs_function = true,
};

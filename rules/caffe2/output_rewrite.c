#include "rules/caffe2/output_rewrite.h"

#include "analyzer/meaning/effects.h"
#include "rules/caffe2/sizes.h"

// What becomes of the old `Y = Output(i)`.
typedef enum {
  MOVED,  // to each resize
  NULLED, // the variable is used after the branches that resize it, so it starts as null
  KEPT,   // it is needed before the resize
} Placement;

static const TmSource *source_of(const TmLint *lint) { return lint->unit->outline->source; }

static TmStr text_between(const TmLint *lint, uint32_t start, uint32_t end) {
  return tm_source_text(source_of(lint), (TmSpan){start, end});
}

// Whether a declaration put in place of the resize would be in scope at `use`.
static bool reaches(const TmResize *resize, const TmNode *use) {
  return use >= resize->statement && tm_contains(resize->statement->parent, use);
}

static bool can_move_declaration(const TmOutputFlow *flow) {
  for (size_t i = 0; i < flow->count; i++) {
    const TmNode *block = flow->resizes[i].statement->parent;
    if (!(block->flags & (TM_BRACED | TM_PREPROCESSOR)) && block != flow->binding->parent->parent)
      return false;
  }
  for (const TmNode *use = flow->variable->first_use; use; use = use->next_use) {
    bool is_reached = false;
    for (size_t i = 0; i < flow->count; i++) is_reached |= reaches(&flow->resizes[i], use);
    if (!is_reached) return false;
  }
  return true;
}

static Placement place_binding(const TmOutputFlow *flow) {
  const TmNode *binding = flow->binding;
  if (!binding) return MOVED;
  if (flow->is_used_early || binding->parent->kind != TM_STATEMENT) return KEPT;
  bool is_alone = tm_child_count(binding->parent) == 1;
  if (binding->kind == TM_ASSIGN)
    return binding->parent->parent->flags & TM_BRACED && !flow->verdict.grade ? MOVED : KEPT;
  if (is_alone && can_move_declaration(flow)) return MOVED;
  return flow->verdict.grade || !is_alone ? KEPT : NULLED;
}

static bool is_type_visible(const TmLint *lint, const TmResize *resize) {
  const TmNode *allocation = resize->allocation;
  if (tm_enclosing(allocation, TM_FUNCTION) != tm_enclosing(resize->call, TM_FUNCTION) ||
      tm_str_has(allocation->type, "decltype"))
    return false;
  const TmToken *token = tm_unit_token(lint->unit, resize->statement->span.end);
  for (; token->span.start < allocation->span.start; token++) {
    if (!tm_token_in(source_of(lint), token, "using typedef struct class enum")) continue;
    const TmToken *name = token + 1;
    while (tm_token_is(source_of(lint), token, "typedef") && name->kind && name[1].symbol != ';')
      name++;
    if (tm_str_has_word(allocation->type, tm_token_text(source_of(lint), name))) return false;
  }
  return true;
}

static const char *spell_dtype(TmLint *lint, TmFix *fix, const TmResize *resize) {
  const TmNode *allocation = resize->allocation;
  const TmToken *open = allocation ? tm_open_parenthesis(lint->unit, allocation) : NULL;
  if (open && allocation->type.len && !tm_argument_count(allocation)) {
    const TmToken *angle = tm_unit_token(lint->unit, allocation->name_span.end);
    if (!is_type_visible(lint, resize))
      tm_withhold(fix, TM_FIX_NONE, "the element type is declared after the resize");
    return TM_TEXT(lint, "at::dtype%.*s()",
                   TM_FMT(text_between(lint, angle->span.start, open[-1].span.end)));
  }
  const TmNode *meta = open && tm_argument_count(allocation) == 1 && !allocation->type.len
                           ? tm_argument(allocation, 0)
                           : NULL;
  if (!meta || tm_changes_between(meta, resize->statement, allocation)) {
    tm_withhold(fix, TM_FIX_NONE, "no `mutable_data<T>()` here gives the element type");
    return "";
  }
  tm_withhold(fix, TM_FIX_UNSAFE,
              "the type comes from `raw_mutable_data`, and would be read before the resize instead "
              "of after it");
  return TM_TEXT(lint, "at::dtype(%.*s)", TM_FMT(tm_node_text(lint->unit, meta)));
}

// `Output<Tensor>` is OperatorBase's, where the sized form is `OutputTensor`.
static const char *spell_call(TmLint *lint, TmFix *fix, const TmOutputFlow *flow,
                              const TmResize *resize) {
  const TmNode *output = flow->output, *device = tm_argument(output, 1);
  const TmToken *name = tm_unit_token(lint->unit, output->name_span.start),
                *open = tm_open_parenthesis(lint->unit, output);
  const TmToken *index_end =
      device ? tm_unit_token(lint->unit, device->span.start) - 1 : open + open->partner;
  TmStr qualifier =
      text_between(lint, output[1].span.start,
                   (name - tm_token_is(source_of(lint), name - 1, "template"))->span.start);
  const char *sizes = tm_spell_sizes(lint, fix, resize->call),
             *dtype = spell_dtype(lint, fix, resize);
  if (device)
    dtype = TM_TEXT(lint, "%s.device(%.*s)", dtype, TM_FMT(tm_node_text(lint->unit, device)));
  return TM_TEXT(lint, "%.*s%s(%.*s, %s, %s)", TM_FMT(qualifier),
                 output->type.len ? "OutputTensor" : "Output",
                 TM_FMT(text_between(lint, open->span.end, index_end->span.start)), sizes, dtype);
}

// Whether the declaration would serve nothing but a `Y->mutable_data<T>();`, which may then go.
static bool is_only_allocated(const TmLint *lint, const TmOutputFlow *flow, const TmResize *resize,
                              const TmNode **spare) {
  // A macro's variables may be used after it.
  if (flow->binding->kind != TM_DECLARE ||
      (lint->unit->kind == TM_UNIT_MACRO && !(resize->statement->parent->parent->parent)))
    return false;
  const TmNode *allocation = resize->allocation;
  bool is_statement = allocation && allocation->parent->kind == TM_STATEMENT &&
                      allocation->parent->parent == resize->statement->parent;
  for (const TmNode *use = flow->variable->first_use; use; use = use->next_use)
    if (reaches(resize, use) && !tm_contains(resize->statement, use) &&
        !(is_statement && use == tm_receiver(allocation)))
      return false;
  *spare = is_statement && reaches(resize, allocation) ? allocation->parent : NULL;
  return true;
}

static void rewrite_resize(TmLint *lint, TmFix *fix, const TmOutputFlow *flow,
                           const TmResize *resize, Placement placement) {
  TmEditor editor = tm_editor(lint, fix);
  const TmNode *spare = NULL, *statement = resize->statement, *call = resize->call;
  const char *lead = "";
  if (flow->binding && placement != MOVED)
    lead = TM_TEXT(lint, "%.*s = ", TM_FMT(tm_node_text(lint->unit, tm_receiver(call))));
  else if (flow->binding && !is_only_allocated(lint, flow, resize, &spare))
    lead = TM_TEXT(
        lint, "%.*s",
        TM_FMT(text_between(lint, flow->binding->parent->span.start, flow->output->span.start)));
  if (spare) tm_edit_delete_statement(editor, spare->span);

  // The call's own semicolon stays, since a macro may leave it to its user.
  const TmNode *first = tm_argument(call, 0);
  TmSpan replaced = statement->kind == TM_IF ? statement->span : call->span;
  TmSpan kept = first ? (TmSpan){first->span.start, tm_last(call)->span.end}
                      : (TmSpan){replaced.end, replaced.end};
  tm_edit_replace(
      editor, replaced,
      TM_TEXT(lint, "%s%s%s%s%s",
              tm_comments_within(editor, (TmSpan){replaced.start, kept.start}, replaced.start),
              tm_comments_within(editor, (TmSpan){kept.end, replaced.end}, replaced.start), lead,
              spell_call(lint, fix, flow, resize), statement->kind == TM_IF ? ";" : ""));
  if (tm_changes_between(tm_argument(flow->output, 0), tm_after(flow->output), statement))
    tm_withhold(fix, TM_FIX_NONE, "the output's index changes before the resize");
  if (tm_has_directive(lint->unit, replaced))
    tm_withhold(fix, TM_FIX_NONE, "an #if lies inside the resize");
}

void tm_rewrite_output(TmLint *lint, const TmOutputFlow *flow, TmFix *fix) {
  TmEditor editor = tm_editor(lint, fix);
  const TmNode *binding = flow->binding;
  Placement placement = place_binding(flow);
  if (!tm_open_parenthesis(lint->unit, flow->output)) return;
  if (binding && placement == MOVED) {
    tm_edit_delete_statement(editor, binding->parent->span);
  } else if (binding) {
    const TmNode *declaration = flow->variable->declaration;
    bool is_assignable =
        tm_last(binding) == flow->output &&
        !(declaration && tm_str_has(text_between(lint, tm_statement_of(declaration)->span.start,
                                                 declaration->name_span.start),
                                    "const"));
    if (!is_assignable)
      tm_withhold(fix, TM_FIX_NONE, "the variable can neither move nor be assigned again");
  }
  if (placement == NULLED)
    tm_edit_replace(
        editor, (TmSpan){binding->parent->span.start, flow->output->span.end},
        TM_TEXT(lint, "%s%sTensor* %.*s = nullptr",
                tm_comments_within(editor,
                                   (TmSpan){binding->parent->span.start, flow->output->span.end},
                                   binding->span.start),
                tm_str_starts(tm_str(lint->unit->space), "caffe2") ? "" : "caffe2::",
                TM_FMT(tm_source_text(source_of(lint), binding->name_span))));
  for (size_t i = 0; i < flow->count; i++)
    rewrite_resize(lint, fix, flow, &flow->resizes[i], placement);
}

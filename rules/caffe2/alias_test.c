#include "rules/caffe2/alias_test.h"

#include "analyzer/meaning/effects.h"
#include "analyzer/syntax/phrase.h"
#include "rules/caffe2/operator.h"

// The call that a pointer to a tensor was taken from: `&X`, `Y` or `(void*)Y`.
static const TmNode *call_behind(const TmNode *pointer) {
  pointer += pointer->kind == TM_CAST;
  pointer = tm_definition(pointer);
  if (pointer->kind != TM_UNARY || !tm_str_is(pointer->name, "&"))
    return tm_is_call(pointer, "Output") ? pointer : NULL;
  // A copy of the tensor has an address of its own.
  const TmNode *tensor = pointer + 1,
               *declaration = tensor->variable ? tensor->variable->declaration : NULL;
  if (declaration && !(declaration->flags & TM_REFERENCE)) return NULL;
  if (declaration) tensor = declaration->kind == TM_DECLARE ? tm_first(declaration) : NULL;
  return tm_is_call(tensor, "Input") ? tensor : NULL;
}

static bool is_own(const TmNode *call) {
  return call && tm_argument(call, 0) && tm_argument(call, 0)->kind != TM_STRING &&
         (!tm_receiver(call) || tm_str_is(tm_receiver(call)->name, "this"));
}

bool tm_read_alias_test(const TmNode *use, TmAliasTest *alias) {
  const TmNode *side = use->parent->kind == TM_CAST ? use->parent : use, *test = side->parent,
               *left = test + 1;
  if (tm_is_call(test, "CAFFE_ENFORCE_EQ CAFFE_ENFORCE_NE"))
    left = tm_argument(test, 0);
  else if (test->kind != TM_BINARY || !tm_str_in(test->name, "== !=") || tm_child_count(test) != 2)
    return false;
  const TmNode *right = left ? tm_next(left) : NULL;
  if (!right || (side != left && side != right)) return false;
  const TmNode *other = side == left ? right : left;
  *alias = (TmAliasTest){test, call_behind(other), call_behind(side), other};
  return tm_is_call(alias->input, "Input") && tm_is_call(alias->output, "Output") &&
         is_own(alias->input) && is_own(alias->output);
}

const TmNode *tm_guarded_statement(const TmAliasTest *alias) {
  const TmNode *branch = alias->test->parent, *body = tm_next(alias->test);
  return branch->kind == TM_IF && tm_str_is(alias->test->name, "!=") && body && !tm_next(body) &&
                 tm_child_count(body) == 1
             ? body + 1
             : NULL;
}

bool tm_has_lasting_use(const TmVariable *variable) {
  TmAliasTest alias;
  for (const TmNode *use = variable->first_use; use; use = use->next_use)
    if (!tm_read_alias_test(use, &alias) && !tm_is_call(tm_method_on(use), "CopyFrom")) return true;
  return false;
}

const char *tm_operator_qualifier(TmLint *lint, const TmNode *output) {
  const TmSource *source = lint->unit->outline->source;
  const TmToken *name = tm_unit_token(lint->unit, output->name_span.start);
  name -= tm_token_is(source, name - 1, "template");
  TmStr qualifier = tm_source_text(source, (TmSpan){output[1].span.start, name->span.start});
  // A template that takes `Output` from its base by name has not taken the others.
  if (!qualifier.len && tm_source_has(source, "::Output;")) return "this->";
  return TM_TEXT(lint, "%.*s", TM_FMT(qualifier));
}

// The index is now read at the test.
static const char *index_of(TmLint *lint, const TmNode *call, const TmNode *test, TmFix *fix) {
  const TmNode *index = tm_argument(call, 0), *until = test;
  for (const TmNode *loop = test; (loop = tm_enclosing(loop->parent, TM_LOOP)) && loop > call;)
    until = tm_after(loop);
  if (!tm_only_reads(index) || tm_changes_between(index, tm_after(call), until))
    tm_withhold(fix, TM_FIX_NONE, "an index may have changed since its tensor was fetched");
  if (tm_enclosing(call, TM_FUNCTION) != tm_enclosing(test, TM_FUNCTION))
    tm_withhold(fix, TM_FIX_UNSAFE, "the lambda may not capture the operator or the index");
  return TM_TEXT(lint, "%.*s", TM_FMT(tm_node_text(lint->unit, index)));
}

void tm_rewrite_alias_test(TmLint *lint, const TmAliasTest *alias, TmFix *fix) {
  const TmNode *test = alias->test;
  TmEditor editor = tm_editor(lint, fix);
  TmSpan span = tm_bare_span(lint->unit, test);
  if (test->kind == TM_CALL) {
    span = (TmSpan){tm_argument(test, 0)->span.start, tm_argument(test, 1)->span.end};
    tm_edit_replace(editor, test->name_span, "CAFFE_ENFORCE");
  }
  tm_edit_replace(editor, span,
                  TM_TEXT(lint, "%s%sIsInputOutputAlias(%s, %s)",
                          tm_str_in(test->name, "!= CAFFE_ENFORCE_NE") ? "!" : "",
                          tm_operator_qualifier(lint, alias->output),
                          index_of(lint, alias->input, test, fix),
                          index_of(lint, alias->output, test, fix)));
  if (tm_has_directive(lint->unit, span) || *tm_comments_within(editor, span, span.start))
    tm_withhold(fix, TM_FIX_NONE, "a comment or an #if lies inside the test");
  if (!fix->grade && tm_is_exported_to_c10(lint))
    tm_withhold(fix, TM_FIX_UNSAFE,
                "the operator is exported to c10, where `IsInputOutputAlias` throws");
}

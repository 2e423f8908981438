#include "rules/layout/edits.h"

#include "analyzer/meaning/effects.h"
#include "analyzer/meaning/types.h"
#include "rewriters/includes.h"
#include "rules/layout/addresses.h"

#define TEXT(...) TM_TEXT(mender.lint, __VA_ARGS__)

static bool is_python(TmMender mender) { return tm_is_python(mender.lint); }
static TmEditor editor(TmMender mender) { return tm_editor(mender.lint, mender.fix); }

static const char *text_of(TmMender mender, const TmNode *node) {
  return TEXT("%.*s", TM_FMT(tm_node_text(mender.lint->unit, node)));
}

// The text of an object, with what joins a method to it.
static const char *object_text(TmMender mender, const TmNode *node) {
  const TmNode *parent = node->parent;
  bool is_tight = node->kind <= TM_CALL || node->kind == TM_INDEX || *text_of(mender, node) == '(';
  return TEXT(is_tight && node->kind != TM_LITERAL ? "%s%s" : "(%s)%s", text_of(mender, node),
              parent->kind == TM_MEMBER && parent->flags & TM_ARROW ? "->" : ".");
}

bool tm_mends_stable_code(TmMender mender) {
  return tm_is_stable_code(mender.lint->source, tm_unit_span(mender.lint->unit));
}

static const char *packed_text(TmMender mender, const TmNode *tensor) {
  if (!tm_mends_stable_code(mender)) return TEXT("%scontiguous()", object_text(mender, tensor));
  static const char header[] = "torch/csrc/stable/ops.h";
  if (!tm_is_included(mender.lint->unit->outline, header, tensor->span.start))
    tm_edit_add_include(editor(mender), header, tensor->span.start);
  return TEXT("torch::stable::contiguous(%s)", text_of(mender, tensor));
}

// Whether statements can be added beside this node.
static bool stands_alone(TmMender mender, const TmNode *node) {
  const TmNode *block = node->parent;
  if (!block || block->kind != TM_BLOCK ||
      (block->parent->kind == TM_LOOP && block == block->parent + 1))
    return false;
  if (!is_python(mender)) return block->flags & (TM_BRACED | TM_PREPROCESSOR);
  const TmToken *first = tm_unit_token(mender.lint->unit, node->span.start);
  return first->indent && node->kind != TM_OTHER && !(block->flags & TM_WITH);
}

static const TmNode *statement_of(TmMender mender, const TmNode *node) {
  while (node && !stands_alone(mender, node)) node = node->parent;
  return node;
}

// Whether the node is evaluated once, whenever its statement is reached.
static bool always_runs(const TmNode *node, const TmNode *statement) {
  for (; node != statement; node = node->parent) {
    const TmNode *parent = node->parent;
    bool is_guard = parent->kind == TM_CONDITIONAL || parent->kind == TM_IF ||
                    (parent->kind == TM_BINARY && tm_str_in(parent->name, "&& || and or"));
    if ((is_guard && node != parent + 1) || parent->kind == TM_FUNCTION ||
        parent->kind == TM_COMPREHENSION || parent->kind == TM_LOOP || parent->kind == TM_BRANCHES)
      return false;
  }
  return true;
}

static const char *new_name(TmMender mender, const TmNode *tensor, const char *suffix) {
  while (tensor->kind != TM_NAME && tensor->kind != TM_MEMBER && tm_first(tensor))
    tensor = tm_receiver(tensor) ? tm_receiver(tensor) : tensor + 1;
  TmStr stem = tensor->name.len ? tensor->name : tm_str("tensor");
  const char *name = TEXT("%.*s_%s", TM_FMT(stem), suffix);
  // Another fix of this pass may choose a name too, so a taken one is told apart by its line.
  TmSource *source = mender.lint->unit->outline->source;
  bool is_taken = tm_str_has_word(tm_unit_text(mender.lint->unit), tm_str(name));
  TmAnswer *chosen =
      tm_memo(mender.lint->unit->outline->memo, __func__, mender.lint->unit, tm_str(name));
  TmPosition position = tm_source_position(source, tensor->span.start);
  if (is_taken || chosen->is_known) name = TEXT("%s_%u_%u", name, position.line, position.column);
  chosen->is_known = true;
  return name;
}

static const char *binding(TmMender mender, const char *name, const char *value) {
  return TEXT(is_python(mender) ? "%s = %s" : "auto %s = %s;", name, value);
}

// Moves an expression into a variable before its statement.
static void name_value(TmMender mender, const TmNode *statement, const TmNode *tensor,
                       const char *value) {
  const char *name = new_name(mender, tensor, "packed");
  tm_edit_insert_line(editor(mender), statement->span.start, binding(mender, name, value));
  tm_edit_replace(editor(mender), tensor->span, name);
}

static bool is_target(const TmNode *use) {
  while (use->parent->kind == TM_LIST || use->parent->kind == TM_SPLAT) use = use->parent;
  return use->parent->kind == TM_ASSIGN && use == use->parent + 1;
}

static bool is_compared_with_none(const TmNode *use) {
  return use->parent->kind == TM_BINARY && tm_is_null(tm_last(use->parent));
}

// `x if flag else None`, where the flag may say that there is an `x`.
static bool stands_against_none(const TmNode *use) {
  return use->parent->kind == TM_CONDITIONAL && tm_is_null(tm_last(use->parent));
}

static bool depends_on_layout(const TmNode *use) {
  const TmNode *parent = use->parent;
  return !is_compared_with_none(use) &&
         !(parent->kind == TM_MEMBER &&
           tm_str_in(parent->name,
                     "shape size sizes dim ndim numel dtype device scalar_type options is_cuda "
                     "defined get_device requires_grad")) &&
         !tm_enclosing(use, TM_ASSERT);
}

typedef struct {
  const TmNode *first, *last; // the uses of the value that depend on its layout
  bool may_be_none;
  TmAddressLife life; // the longest of those uses
} Uses;

static Uses uses_of_value(TmMender mender, const TmNode *name) {
  const TmVariable *variable = name->variable;
  const TmNode *declaration = variable->declaration;
  Uses uses = {.may_be_none = declaration->kind == TM_PARAMETER &&
                              ((declaration->size > 1 && tm_is_null(declaration + 1)) ||
                               tm_str_hints(declaration->type, "optional none"))};
  const TmNode *bound = declaration;
  for (const TmNode *use = variable->first_use; use; use = use->next_use) {
    uses.may_be_none |= is_compared_with_none(use) || stands_against_none(use) ||
                        (is_target(use) && tm_is_null(tm_last(use->parent)));
    if (!is_target(use) || use > name) continue;
    const TmNode *assignment = tm_enclosing(use, TM_ASSIGN);
    if (!tm_contains(assignment, name)) bound = assignment;
  }
  for (const TmNode *use = variable->first_use; use; use = use->next_use) {
    if (use < tm_after(bound) || is_target(use) || !(use == name || depends_on_layout(use)))
      continue;
    if (!uses.first) uses.first = use;
    uses.last = use;
    TmAddressLife life = tm_address_life(use, is_python(mender), use == name);
    if (life > uses.life) uses.life = life;
  }
  return uses;
}

static bool may_be_none(TmMender mender, const TmNode *node) {
  return is_python(mender) && node->kind == TM_NAME && node->variable &&
         node->variable->declaration && uses_of_value(mender, node).may_be_none;
}

bool tm_pack_in_place(TmMender mender, const TmNode *tensor) {
  if (tensor->kind == TM_SPLAT) return false;
  bool is_arrow = tensor->parent->kind == TM_MEMBER && tensor->parent->flags & TM_ARROW;
  if (is_arrow || may_be_none(mender, tensor)) return false;
  // Python frees a temporary as soon as its address has been taken.
  TmAddressLife life = tm_address_life(tensor, is_python(mender), true);
  if (life <= (is_python(mender) ? TM_ADDRESS_NOT_TAKEN : TM_ADDRESS_FOR_STATEMENT)) {
    tm_edit_replace(editor(mender), tensor->span, packed_text(mender, tensor));
    return true;
  }
  const TmNode *statement = statement_of(mender, tensor);
  if (!statement || !always_runs(tensor, statement) ||
      life > tm_variable_life(statement, is_python(mender)))
    return false;
  name_value(mender, statement, tensor, packed_text(mender, tensor));
  return true;
}

// The statement that holds `first`, in the innermost block that also holds `last`. A loop or a
// lambda is not entered, unless the variable is bound there.
static const TmNode *statement_before_all(TmMender mender, const TmNode *name, Uses uses) {
  const TmNode *statement = statement_of(mender, uses.first),
               *declaration = name->variable->declaration;
  while (statement && !tm_contains(statement->parent, uses.last))
    statement = statement_of(mender, statement->parent);
  for (const TmNode *outer = statement; outer && !tm_contains(outer, declaration);
       outer = outer->parent)
    if (outer->kind == TM_FUNCTION) statement = statement_of(mender, outer);
  return statement && !tm_contains(statement, declaration) ? statement : NULL;
}

bool tm_pack_variable(TmMender mender, const TmNode *name) {
  const TmVariable *variable = name->kind == TM_NAME ? name->variable : NULL;
  if (!variable || !variable->declaration || variable->is_shared) return false;
  const TmNode *declaration = variable->declaration;
  Uses uses = uses_of_value(mender, name);
  const TmNode *statement = uses.first ? statement_before_all(mender, name, uses) : NULL;
  bool needs_new_name = !is_python(mender) && declaration->flags & (TM_CONST | TM_REFERENCE);
  const TmNode *holder = is_python(mender) || needs_new_name ? statement : declaration;
  // Packing again in a loop keeps the first copy.
  if (is_python(mender) && variable->bindings == 1) holder = declaration;
  if (!statement || uses.life > tm_variable_life(holder, is_python(mender))) return false;
  const char *text = text_of(mender, name);
  if (is_python(mender)) {
    for (const TmNode *use = variable->first_use; use; use = use->next_use)
      if (use > statement && use->parent->kind == TM_MEMBER &&
          tm_str_is(use->parent->name, "requires_grad"))
        return false;
    tm_edit_insert_line(editor(mender), statement->span.start,
                        TEXT(uses.may_be_none ? "%1$s = None if %1$s is None else %1$s.contiguous()"
                                              : "%1$s = %1$s.contiguous()",
                             text));
    return true;
  }
  bool is_pointed_to = name->parent->kind == TM_MEMBER && name->parent->flags & TM_ARROW;
  if (is_pointed_to || declaration->flags & TM_POINTER ||
      tm_str_hints(declaration->type, "optional vector list") ||
      tm_str_has(declaration->type, "View"))
    return false;
  if (!needs_new_name) {
    tm_edit_insert_line(editor(mender), statement->span.start,
                        TEXT("%s = %s;", text, packed_text(mender, name)));
    return true;
  }
  if (variable->bindings > 1 || statement->parent->flags & TM_PREPROCESSOR) return false;
  const char *packed = new_name(mender, name, "packed");
  tm_edit_insert_line(editor(mender), statement->span.start,
                      TEXT("auto %s = %s;", packed, packed_text(mender, name)));
  for (const TmNode *use = variable->first_use; use; use = use->next_use)
    if (use > statement && tm_contains(statement->parent, use) &&
        (use == name || depends_on_layout(use)))
      tm_edit_replace(editor(mender), use->name_span, packed);
  return true;
}

static const char *test_text(TmMender mender) {
  return mender.needs_only_last_stride ? "stride(-1) == 1" : "is_contiguous()";
}

static const char *check_text(TmMender mender, const char *condition, const char *name) {
  // The message is a string literal, so it takes only a plain name.
  if (name[strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.")])
    name = "the tensor";
  const char *message = TEXT("\"%s must be contiguous%s\"", name,
                             mender.needs_only_last_stride ? " in its last dimension" : "");
  return is_python(mender) ? TEXT("assert %s, %s", condition, message)
                           : TEXT("%sTORCH_CHECK(%s, %s);",
                                  tm_mends_stable_code(mender) ? "STD_" : "", condition, message);
}

static bool is_pure(const TmNode *tensor) {
  TM_EACH_NODE(node, tensor)
    if (node->kind == TM_ASSIGN || node->kind == TM_SPLAT ||
        (node->kind == TM_UNARY && node->name.len == 2) ||
        (node->kind == TM_CALL && !tm_str_in(node->name, "value at front back")))
      return false;
  return true;
}

bool tm_allocate_with_sizes(TmMender mender, const TmNode *call) {
  const TmNode *source = tm_argument(call, 0);
  if (!tm_is_call(call, "empty_like") || !is_pure(source)) return false;
  tm_edit_replace(editor(mender), call->name_span, "new_empty");
  tm_edit_replace(editor(mender), (TmSpan){source->span.end, source->span.end},
                  TEXT(", %ssizes()", object_text(mender, source)));
  return true;
}

// The declared type of a C++ variable that a macro or a helper is given whole.
static TmStr type_of_whole(TmMender mender, const TmNode *node) {
  bool is_whole = !is_python(mender) && node->kind == TM_NAME && node->variable &&
                  node->variable->declaration && node->parent->kind != TM_MEMBER;
  return is_whole ? node->variable->declaration->type : (TmStr){0};
}

bool tm_check_before(TmMender mender, const TmNode *tensor) {
  const TmNode *statement = statement_of(mender, tensor),
               *choice = tm_enclosing(tensor, TM_CONDITIONAL);
  if (!statement || !is_pure(tensor)) return false;
  if (tm_str_hints(type_of_whole(mender, tensor), "vector list arrayref")) return false;
  const char *condition = TEXT("%s%s", object_text(mender, tensor), test_text(mender));
  if (tm_str_hints(type_of_whole(mender, tensor), "optional")) {
    condition = TEXT("!%1$s || %1$s->%2$s", text_of(mender, tensor), test_text(mender));
  } else if (choice && tm_contains(statement, choice) && !tm_contains(choice + 1, tensor)) {
    if (!always_runs(choice, statement) || !tm_only_reads(choice + 1)) return false;
    bool is_first = tm_contains(tm_child(choice, 1), tensor);
    condition = TEXT(is_python(mender) ? "%s(%s) or %s" : "%s(%s) || %s",
                     !is_first           ? ""
                     : is_python(mender) ? "not "
                                         : "!",
                     text_of(mender, choice + 1), condition);
  } else if (!always_runs(tensor, statement)) {
    return false;
  } else if (may_be_none(mender, tensor)) {
    condition = TEXT("%s is None or %s", text_of(mender, tensor), condition);
  }
  tm_edit_insert_line(editor(mender), statement->span.start,
                      check_text(mender, condition, text_of(mender, tensor)));
  return true;
}

// The stable `copy_` takes only a variable that is not const, so such code gets checks instead.
static void copy_after(TmMender mender, const TmNode *statement, const char *object,
                       const char *copy) {
  tm_edit_append_line(editor(mender), statement->span,
                      TEXT("%scopy_(%s)%s", object, copy, is_python(mender) ? "" : ";"));
}

bool tm_write_through_copy(TmMender mender, const TmNode *tensor) {
  const TmNode *statement = statement_of(mender, tensor);
  if (!statement || statement->kind != TM_STATEMENT || !always_runs(tensor, statement) ||
      tensor->kind == TM_SPLAT || tensor->parent->flags & TM_ARROW || tm_mends_stable_code(mender))
    return false;
  const char *packed = new_name(mender, tensor, "packed"), *object = object_text(mender, tensor);
  tm_edit_insert_line(editor(mender), statement->span.start,
                      binding(mender, packed, TEXT("%scontiguous()", object)));
  for (const TmNode *node = statement + 1; node < tm_after(statement);) {
    bool is_same = tm_same_expression(node, tensor) && !is_target(node);
    if (is_same) tm_edit_replace(editor(mender), node->span, packed);
    node = is_same ? tm_after(node) : node + 1;
  }
  copy_after(mender, statement, object, packed);
  return true;
}

static const TmNode *sibling_at(const TmNode *statement, uint32_t offset) {
  while (statement && !tm_span_has(statement->span, offset)) statement = tm_next(statement);
  return statement;
}

// A copy that is made only on some condition is not made at all, and the result checked instead.
static bool check_instead_of_copying(TmMender mender, const TmNode *tensor,
                                     const TmNode *statement) {
  const TmNode *copy = tm_method_on(tensor), *bound = tm_first(statement);
  if (!tm_is_call(copy, "contiguous") || statement->kind != TM_STATEMENT ||
      tensor->parent->flags & TM_ARROW)
    return false;
  if (bound->kind == TM_ASSIGN) bound++;
  if (!bound->variable) return false;
  const char *name = TEXT("%.*s", TM_FMT(bound->name));
  tm_edit_replace(editor(mender), (TmSpan){tensor->span.end, copy->span.end}, "");
  tm_edit_append_line(editor(mender), statement->span,
                      check_text(mender, TEXT("%s.is_contiguous()", name), name));
  return true;
}

bool tm_copy_back(TmMender mender, const TmNode *tensor, uint32_t offset) {
  const TmNode *statement = statement_of(mender, tensor), *write = sibling_at(statement, offset);
  if (!statement) return false;
  if (!write || write->kind == TM_RETURN || !always_runs(tensor, statement) || !is_pure(tensor) ||
      tensor->parent->flags & TM_ARROW || tm_mends_stable_code(mender))
    return check_instead_of_copying(mender, tensor, statement) || tm_check_before(mender, tensor);
  // The statement may rebind the tensor's own name.
  const char *given = new_name(mender, tensor, "given"),
             *packed = new_name(mender, tensor, "packed");
  bool is_rebound =
      tm_changes_between(tensor, tensor, tm_after(write) - 1) ||
      (tm_first(statement)->kind == TM_ASSIGN && tm_same_expression(statement + 2, tensor));
  if (is_rebound)
    tm_edit_insert_line(editor(mender), statement->span.start,
                        binding(mender, given, text_of(mender, tensor)));
  tm_edit_insert_line(editor(mender), statement->span.start,
                      binding(mender, packed, TEXT("%scontiguous()", object_text(mender, tensor))));
  const TmNode *copy = tm_method_on(tensor);
  tm_edit_replace(editor(mender), tm_is_call(copy, "contiguous") ? copy->span : tensor->span,
                  packed);
  copy_after(mender, write, is_rebound ? TEXT("%s.", given) : object_text(mender, tensor), packed);
  return true;
}

// The declaration of the variable that keeps a pointer, given where it is named.
static const TmNode *keeper_at(const TmNode *statement, uint32_t offset) {
  TM_EACH_NODE(node, statement)
    if (node->variable && node->name_span.start == offset) return node->variable->declaration;
  return NULL;
}

bool tm_hold_copy(TmMender mender, const TmNode *tensor, uint32_t offset) {
  const TmNode *statement = statement_of(mender, tensor);
  if (!statement) return false;
  const TmNode *keeper = is_python(mender) ? NULL : keeper_at(statement, offset);
  bool is_near = is_python(mender) || (keeper && tm_contains(statement, keeper));
  if (is_near && always_runs(tensor, statement) && tensor->kind == TM_CALL) {
    name_value(mender, statement, tensor, text_of(mender, tensor));
    return true;
  }
  // A loop may keep many such pointers.
  const TmNode *before = is_python(mender) ? statement
                         : keeper          ? statement_of(mender, keeper)
                                           : NULL;
  if (!before || is_python(mender)) return false;
  const char *held = new_name(mender, tensor, "copies");
  tensor = tm_definition(tensor);
  tm_edit_insert_line(editor(mender), before->span.start,
                      TEXT("std::vector<%s::Tensor> %s;",
                           tm_mends_stable_code(mender) ? "torch::stable" : "at", held));
  tm_edit_replace(editor(mender), tensor->span,
                  TEXT("%s.emplace_back(%s)", held, text_of(mender, tensor)));
  return true;
}

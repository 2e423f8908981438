// Runs statements.
#include "analyzer/layout/trace.h"

static TmValue **slot_of(TmTrace *t, const TmNode *name) {
  return &t->frame->slots[name->variable->index];
}

static void unpack(TmTrace *t, const TmNode *targets, TmValue *value) {
  int64_t position = 0;
  bool is_exact = true;
  TM_EACH_CHILD(target, targets) {
    if (targets->kind == TM_CALL && target == targets + 1) continue;
    is_exact &= target->kind != TM_SPLAT;
    bool is_rest = target->kind == TM_SPLAT;
    tm_bind(t, target + is_rest,
            is_rest ? value : tm_element(t, value, is_exact ? position : -1, target));
    position++;
  }
  if (value->kind != TM_VALUE_SHAPE || !is_exact) return;
  tm_note_rank(value->of, position, true);
  if (position == 1) tm_add_fact(t, value->of, TM_FACT_CONTIGUOUS, true);
}

void tm_bind(TmTrace *t, const TmNode *target, TmValue *value) {
  if (target->variable)
    tm_set(t, slot_of(t, target), value);
  else if (target->kind == TM_LIST || tm_is_call(target, "tie"))
    unpack(t, target, value);
  else
    tm_store(t, target, value);
}

static TmValue *run_assignment(TmTrace *t, const TmNode *node) {
  const TmNode *target = node + 1, *source = tm_next(target);
  TmValue *value = tm_evaluate(t, source);
  if (tm_str_is(node->name, "in")) {
    bool counts = tm_is_call(source, "range irange static_range") || value->kind == TM_VALUE_NUMBER;
    value = counts ? tm_number(t, TM_TERM_UNIT, target) : tm_element(t, value, -1, target);
  } else if (tm_str_is(node->name, "as")) {
    value = tm_value(t, TM_VALUE_UNKNOWN, NULL, target);
  } else if (node->name.len > 1 && target->kind != TM_INDEX && target->kind != TM_UNARY) {
    TmValue *old = tm_evaluate(t, target);
    if (old->is_tensor) {
      tm_record(t, (TmEvent){.kind = TM_EVENT_WRITTEN, .tensor = old, .writes = true}, node);
      tm_mark_read(t, value);
      return old;
    }
    if (value->terms & TM_TERM_LOADED && tm_enclosing(node, TM_LOOP))
      t->groups[t->frame->group].reduces = true;
    // A step that is taken in a loop is multiplied by the count.
    if (tm_enclosing(node, TM_LOOP) && value->terms & (TM_TERM_SIZE | TM_TERM_STRIDE) &&
        tm_str_in(node->name, "+= -="))
      value = tm_arithmetic(t, tm_str("*"), tm_number(t, TM_TERM_UNIT, node), value, node);
    value = tm_operate(t, (TmStr){node->name.at, node->name.len - 1}, old, value, node);
  }
  tm_bind(t, target, value);
  return value;
}

// `T name(a, b)`: a copy, a wrapper around one pointer, or a functor that keeps several.
static TmValue *construct(TmTrace *t, const TmNode *node, TmValue *arguments) {
  if (tm_str_hints(node->type, "vector array list tuple")) return arguments;
  if (arguments->count == 1) return arguments->items[0];
  tm_hand_over(t, &(TmCall){node, NULL, NULL, arguments->items, arguments->count}, tm_new_group(t));
  tm_mark_read(t, arguments);
  return tm_value(t, TM_VALUE_UNKNOWN, NULL, node);
}

static TmValue *run_declaration(TmTrace *t, const TmNode *node) {
  TmValue *value;
  if (tm_first(node))
    value = tm_evaluate(t, node + 1);
  else if (tm_str_hints(node->type, "vector"))
    value = tm_items(t, NULL, 0, node);
  else if (tm_str_ends(node->type, "Tensor") || node->flags & TM_POINTER)
    value = tm_number(t, 0, node);
  else
    value = tm_value(t, TM_VALUE_UNKNOWN, NULL, node);
  if (node->flags & TM_CONSTRUCTED) value = construct(t, node, value);
  if (node->variable) *slot_of(t, node) = NULL; // nothing to join with, outside its scope
  if (node->variable) tm_set(t, slot_of(t, node), value);
  return value;
}

// A body runs once, so what it assigns may also be anything that a later round leaves.
static void widen(TmTrace *t, const TmNode *region) {
  TM_EACH_NODE(node, region) {
    const TmNode *parent = node->parent;
    if (node->kind != TM_NAME || !node->variable || !*slot_of(t, node)) continue;
    bool counts = parent->kind == TM_UNARY ? tm_str_in(parent->name, "++ --")
                                           : parent->kind == TM_ASSIGN && node == parent + 1 &&
                                                 tm_str_in(parent->name, "+= -=");
    const TmNode *target = parent->kind == TM_LIST ? parent : node;
    bool is_rebound = target->parent->kind == TM_ASSIGN && target == target->parent + 1 &&
                      tm_str_is(target->parent->name, "=");
    TmValue *old = *slot_of(t, node);
    if (counts && old->kind == TM_VALUE_NUMBER && !(old->terms & TM_TERM_VARIES) &&
        (!old->of || parent->kind == TM_UNARY))
      tm_set(t, slot_of(t, node),
             tm_arithmetic(t, tm_str("+"), old, tm_number(t, TM_TERM_UNIT, node), node));
    else if (is_rebound && (old->kind != TM_VALUE_NUMBER || !(old->of || old->terms)) &&
             !(old->kind == TM_VALUE_CHOICE && old->other->kind == TM_VALUE_UNKNOWN))
      tm_set(t, slot_of(t, node), tm_choice(t, old, tm_value(t, TM_VALUE_UNKNOWN, NULL, node)));
  }
}

static void run_loop(TmTrace *t, const TmNode *node) {
  const TmNode *header = node + 1, *body = tm_next(header), *first = tm_first(header);
  // `CUDA_KERNEL_LOOP(i, n)` and its kin declare their first argument.
  const TmNode *counter = first && first->kind == TM_CALL ? tm_argument(first, 0) : NULL;
  if (counter && counter->variable && !counter->variable->declaration)
    tm_bind(t, counter, tm_number(t, TM_TERM_UNIT, counter));
  else if (first)
    tm_run_node(t, first);
  widen(t, node);
  for (const TmNode *step = first ? tm_next(first) : NULL; step; step = tm_next(step))
    if (step->kind != TM_ASSIGN || tm_evaluate(t, step + 1)->of) tm_run_node(t, step);
  tm_branch(t, NULL, body, NULL);
  if (tm_next(body)) tm_branch(t, NULL, tm_next(body), NULL);
}

static void run_branches(TmTrace *t, const TmNode *node) {
  widen(t, node);
  TM_EACH_CHILD(arm, node) {
    if (arm->kind == TM_BLOCK)
      tm_branch(t, NULL, arm, NULL);
    else
      tm_run_node(t, arm);
  }
  widen(t, node); // a `break` may leave with values that were not joined
}

static void run_return(TmTrace *t, const TmNode *node) {
  TmValue *value = tm_first(node) ? tm_evaluate(t, node + 1) : NULL;
  if (value && !t->frame->caller) tm_mark_read(t, value);
  if (value && t->frame->caller)
    t->frame->result = tm_choice(t, t->frame->result, tm_narrowed(t, value, t->now.time));
  t->now.exits += !t->frame->in_callee;
  t->live = false;
}

static TmValue *run_children(TmTrace *t, const TmNode *node) {
  TmValue *last = NULL;
  TM_EACH_CHILD(child, node) last = tm_run_node(t, child);
  return last;
}

TmValue *tm_run_node(TmTrace *t, const TmNode *node) {
  switch (node->kind) {
  case TM_ASSIGN: return run_assignment(t, node);
  case TM_DECLARE: return run_declaration(t, node);
  case TM_STATEMENT: return run_children(t, node);
  case TM_BLOCK: run_children(t, node); break;
  case TM_IF: tm_branch(t, tm_evaluate(t, node + 1), tm_child(node, 1), tm_child(node, 2)); break;
  case TM_LOOP: run_loop(t, node); break;
  case TM_BRANCHES: run_branches(t, node); break;
  case TM_RETURN: run_return(t, node); break;
  case TM_THROW:
  case TM_JUMP:
    run_children(t, node);
    t->now.exits += node->kind == TM_JUMP;
    t->live = false;
    break;
  case TM_ASSERT:
    tm_assume(t, tm_evaluate(t, node + 1), true, node);
    if (tm_next(node + 1)) tm_branch(t, NULL, tm_next(node + 1), NULL);
    break;
  default: return tm_evaluate(t, node);
  }
  return NULL;
}

// Whether a nested function is used other than by calling it, or never used.
static bool escapes(const TmValue *closure) {
  const TmNode *function = closure->place.node;
  const TmVariable *variable = function->variable ? function->variable : function->parent->variable;
  if (!variable || !closure->last_read) return !closure->last_read;
  for (const TmNode *use = variable->first_use; use; use = use->next_use)
    if (use->parent->kind != TM_CALL || use != use->parent + 1) return true;
  return false;
}

static bool is_test_module(const TmOutline *outline) {
  TmAnswer *answer = tm_memo(outline->memo, __func__, NULL, (TmStr){0});
  if (answer->is_known) return answer->yes;
  bool has_tests = false;
  if (outline->language == TM_PYTHON &&
      tm_str_hints(tm_str_last_part(tm_str(outline->source->path), "/"), "test"))
    TM_EACH(unit, outline->units) has_tests |= tm_str_starts(unit->name, "test_");
  return tm_remember(answer, has_tests);
}

void tm_trace_unit(TmTrace *t, TmUnit *unit) {
  t->is_in_test_module = is_test_module(unit->outline);
  TmFrame *frame = t->frame = TM_NEW(&t->arena, TmFrame);
  *frame = (TmFrame){
      .unit = unit,
      .slots = tm_arena_alloc(&t->arena, unit->model->variable_count * sizeof(TmValue *))};
  tm_new_group(t);
  t->live = true;
  TmValue *root = tm_value(t, TM_VALUE_CLOSURE, NULL, unit->model->root);
  root->frame = frame;
  tm_enter_closure(t, root, NULL);
  for (size_t i = 0; i < arrlenu(t->closures); i++)
    if (escapes(t->closures[i])) tm_enter_closure(t, t->closures[i], NULL);
}

void tm_trace_free(TmTrace *t) {
  arrfree(t->trail);
  arrfree(t->open_facts);
  arrfree(t->events);
  arrfree(t->groups);
  arrfree(t->sites);
  arrfree(t->calls);
  arrfree(t->closures);
  tm_arena_free(&t->arena);
}

// Control flow: branches, loops, exits and nested functions.
#include "analyzer/flow/flow.h"
#include "base/deadline.h"

enum { MOST_UNROLLED = 16, DEEPEST_CLOSURE = 8 };

static bool is_assigned(const TmNode *name) {
  const TmNode *node = name;
  while (node->parent->kind == TM_LIST || node->parent->kind == TM_SPLAT ||
         tm_is_call(node->parent, "tie"))
    node = node->parent;
  return (node->parent->kind == TM_ASSIGN && node == node->parent + 1) ||
         (node->parent->kind == TM_UNARY && tm_str_in(node->parent->name, "++ --")) ||
         node->parent->flags & TM_IMPORT;
}

// The slot of a variable that has a value, and that `node` gives another; or NULL.
static TmValue **rebound_slot(TmFlow *flow, const TmNode *node) {
  if (!node->variable || !node->variable->declaration || !flow->variables[node->variable->index])
    return NULL;
  return node->kind == TM_FUNCTION || (node->kind == TM_NAME && is_assigned(node))
             ? &flow->variables[node->variable->index]
             : NULL;
}

// After an exception, a variable may hold any of the values that the block gave it.
static void weaken_assigned(TmFlow *flow, const TmNode *block) {
  uint32_t start = ++flow->now;
  TM_EACH_NODE(node, block) {
    TmValue **slot = rebound_slot(flow, node);
    if (slot && (*slot)->born < start) tm_set(flow, slot, tm_weaken(flow, *slot));
  }
}

static bool never_returns(const TmNode *statement) {
  const TmNode *call = statement->kind == TM_STATEMENT ? tm_first(statement) : NULL;
  return call && call->kind == TM_CALL &&
         tm_str_in(call->name, "AT_ERROR exit abort terminate __trap") &&
         (!tm_receiver(call) || tm_str_is(tm_receiver(call)->name, "sys"));
}

static bool only_throws(const TmNode *block) {
  const TmNode *last = tm_last(block);
  return last && (last->kind == TM_THROW || (last->kind == TM_BLOCK && only_throws(last)) ||
                  never_returns(last));
}

static void run_if(TmFlow *flow, const TmNode *node) {
  const TmNode *then = tm_child(node, 1), *otherwise = tm_next(then);
  TmValue *condition = tm_evaluate(flow, node + 1);
  TmJunction junction = tm_fork(flow);
  tm_assume(flow, condition, true);
  tm_run_statement(flow, then);
  tm_next_path(flow, &junction);
  if (only_throws(then) && !otherwise)
    tm_require(flow, condition, false, tm_place(flow, tm_last(then)));
  else
    tm_assume(flow, condition, false);
  if (otherwise) tm_run_statement(flow, otherwise);
  tm_arrive(flow, &junction);
  tm_meet(flow, &junction, condition);
}

// A variable that the loop changes starts as a choice whose second value is filled in at the end.
static TmValue **open_turns(TmFlow *flow, const TmNode *loop) {
  TmValue **turns = NULL;
  uint32_t start = ++flow->now;
  TM_EACH_NODE(node, loop) {
    TmValue **slot = rebound_slot(flow, node);
    if (!slot || (*slot)->born >= start) continue;
    TmValue *turn = tm_new_value(flow, TM_VALUE_CHOICE, *slot, NULL);
    turn->is_loop = true;
    turn->is_tensor = turn->a->is_tensor;
    turn->is_number = !tm_may_be_tensor(turn->a) && turn->a->kind != TM_VALUE_NONE;
    turn->times[0] = flow->now;
    turn->hash = turn->a->hash + 1;
    turn->place = turn->a->place;
    turn->number = (int32_t)node->variable->index;
    tm_set(flow, slot, turn);
    arrput(turns, turn);
  }
  return turns;
}

// Runs the body once, with its `continue`s.
static void run_turn(TmFlow *flow, const TmNode *body, TmJunction *breaks) {
  TmFrame *frame = flow->frame;
  TmJunction continues = tm_fork(flow), *outer_breaks = frame->breaks,
             *outer_continues = frame->continues;
  frame->breaks = breaks;
  frame->continues = &continues;
  tm_run_statement(flow, body);
  tm_arrive(flow, &continues);
  tm_meet(flow, &continues, NULL);
  frame->breaks = outer_breaks;
  frame->continues = outer_continues;
}

static TmValue *turn_item(TmFlow *flow, TmValue *items, TmPlace place) {
  items = tm_plain(items);
  if (items->kind == TM_VALUE_INDEX)
    return tm_index(flow, tm_source_text(flow->module->source, place.span));
  return tm_weaken(flow, tm_element(flow, items, TM_ANY_ELEMENT, place));
}

static bool can_unroll(TmFlow *flow, const TmValue *items, const TmNode *body) {
  if (items->kind != TM_VALUE_LIST || items->a || items->fields || !items->number ||
      items->number > MOST_UNROLLED || flow->steps_left < items->number * (size_t)body->size)
    return false;
  flow->steps_left -= items->number * body->size;
  return true;
}

// What a loop checks of its tensors counts afterwards, though it may never turn: with no turn,
// there is nothing to check.
static void keep_checks(TmFlow *flow, const TmJunction *junction, TmChange **checks) {
  for (size_t i = junction->base; i < arrlenu(flow->trail) && !flow->is_dead; i++) {
    TmValue *value = flow->trail[i].slot;
    if (flow->trail[i].is_facts && value->kind == TM_VALUE_ELEMENT)
      arrput(*checks,
             ((TmChange){value, .facts = value->facts | ~(TM_ANY_LAYOUT | TM_UNEXAMINED)}));
  }
}

static void run_turns(TmFlow *flow, const TmNode *node, TmValue *items, TmJunction *exits) {
  const TmNode *header = node + 1, *body = tm_next(header), *first = tm_first(header);
  // A C++ `for` runs its first clause once, and its last after the body.
  const TmNode *step = tm_child_count(header) > 1 ? tm_last(header) : NULL;
  TmValue **turns = open_turns(flow, node);
  TmJunction skipped = tm_fork(flow);
  tm_next_path(flow, &skipped);
  if (items) tm_assign(flow, first + 1, turn_item(flow, items, tm_place(flow, first + 1)));
  TM_EACH_CHILD(clause, header)
    if (!items && clause != step && !(step && clause == first)) tm_run_statement(flow, clause);
  run_turn(flow, body, exits);
  if (step && !items && !flow->is_dead) tm_run_statement(flow, step);
  TM_EACH(turn, turns) {
    (*turn)->b = flow->is_dead ? (*turn)->a : flow->variables[(*turn)->number];
    (*turn)->times[1] = flow->now;
  }
  TmChange *checks = NULL;
  keep_checks(flow, &skipped, &checks);
  tm_arrive(flow, &skipped);
  tm_meet(flow, &skipped, NULL);
  TM_EACH(check, checks) tm_learn(flow, check->slot, check->facts);
  arrfree(checks);
  arrfree(turns);
}

static void run_loop(TmFlow *flow, const TmNode *node) {
  const TmNode *header = node + 1, *body = tm_next(header), *first = tm_first(header);
  bool is_each = first && first->kind == TM_ASSIGN && tm_str_is(first->name, "in");
  TmValue *items = is_each ? tm_evaluate(flow, tm_next(first + 1)) : NULL;
  if (!is_each && tm_child_count(header) > 1) tm_run_statement(flow, first);
  TmJunction exits = tm_fork(flow);
  if (items && can_unroll(flow, items, body)) {
    for (int i = 0; i < items->number && !flow->is_dead; i++) {
      tm_assign(flow, first + 1, tm_weaken(flow, items->items[i]));
      run_turn(flow, body, &exits);
    }
  } else {
    run_turns(flow, node, items, &exits);
  }
  if (tm_next(body) && !flow->is_dead) tm_run_statement(flow, tm_next(body));
  tm_arrive(flow, &exits);
  tm_meet(flow, &exits, NULL);
}

static TmValue *run_clauses(TmFlow *flow, const TmNode *clause, TmValue ***filters) {
  if (!tm_next(clause)) {
    TmValue *item = tm_evaluate(flow, clause);
    return tm_list(flow, &item, 1, NULL);
  }
  if (clause->kind != TM_ASSIGN) {
    TmValue *condition = tm_evaluate(flow, clause + 1);
    arrput(*filters, condition);
    TmJunction junction = tm_fork(flow);
    tm_assume(flow, condition, true);
    TmValue *list = run_clauses(flow, tm_next(clause), filters);
    tm_next_path(flow, &junction);
    tm_assume(flow, condition, false);
    tm_arrive(flow, &junction);
    tm_meet(flow, &junction, NULL);
    list->is_vague = true;
    return list;
  }
  TmValue *items = tm_evaluate(flow, tm_next(clause + 1)), **results = NULL, *rest = NULL;
  bool is_unrolled = can_unroll(flow, items, clause->parent), is_vague = false;
  for (int i = 0; i < (is_unrolled ? items->number : 1); i++) {
    tm_assign(flow, clause + 1,
              is_unrolled ? tm_weaken(flow, items->items[i])
                          : turn_item(flow, items, tm_place(flow, clause + 1)));
    TmValue *inner = run_clauses(flow, tm_next(clause), filters);
    is_vague |= inner->is_vague;
    for (int j = 0; j < inner->number; j++) arrput(results, inner->items[j]);
    rest = tm_either(flow, rest, inner->a);
  }
  // After a filter, or with no end in sight, positions are not known.
  bool has_positions = is_unrolled && !is_vague;
  TM_EACH(result, results)
    if (!has_positions)
      rest = rest && tm_is_condition(*result) ? tm_new_value(flow, TM_VALUE_AND, rest, *result)
                                              : tm_either(flow, rest, *result);
  TmValue *list = tm_list(flow, results, has_positions ? arrlenu(results) : 0, rest);
  arrfree(results);
  return list;
}

// It may have no turn, and a generator runs at some later time.
TmValue *tm_run_comprehension(TmFlow *flow, const TmNode *node) {
  TmFrame frame = {.node = node, .is_detached = true, .outer = flow->frame};
  bool is_lazy = flow->module->source->text[node->span.start] == '(';
  if (is_lazy) flow->frame = &frame;
  weaken_assigned(flow, node);
  TmJunction junction = tm_fork(flow);
  tm_next_path(flow, &junction);
  TmValue **filters = NULL, *list = run_clauses(flow, node + 1, &filters);
  tm_arrive(flow, &junction);
  tm_meet(flow, &junction, NULL);
  // Code that lists the strided ones goes on to deal with them.
  TM_EACH(filter, filters) tm_examine_tested(flow, *filter);
  arrfree(filters);
  flow->frame = frame.outer;
  return list;
}

static void run_try(TmFlow *flow, const TmNode *node) {
  const TmNode *body = node + 1, *last = tm_last(node);
  const TmNode *finally = last->flags & TM_FINALLY ? last : NULL;
  TmJunction junction = tm_fork(flow);
  flow->guards++;
  tm_run_statement(flow, body);
  flow->guards--;
  flow->exits++;
  TM_EACH_CHILD(clause, node)
    if (clause->flags & TM_ELSE && !flow->is_dead) tm_run_statement(flow, clause);
  tm_next_path(flow, &junction);
  for (const TmNode *handler = tm_next(body); handler != finally; handler = tm_next(handler)) {
    if (handler->flags & TM_ELSE) continue;
    weaken_assigned(flow, body);
    tm_run_statement(flow, handler);
    tm_next_path(flow, &junction);
  }
  // A `finally` also runs for the paths that left early.
  if (finally) {
    weaken_assigned(flow, node);
    tm_run_statement(flow, finally);
  }
  tm_meet(flow, &junction, NULL);
  if (finally && !flow->is_dead) tm_run_statement(flow, finally);
}

static void run_cases(TmFlow *flow, const TmNode *node) {
  const TmNode *subject = node[1].kind == TM_BLOCK ? NULL : node + 1;
  if (subject) tm_evaluate(flow, subject);
  TmJunction junction = tm_fork(flow), *outer_breaks = flow->frame->breaks;
  if (!flow->is_python) flow->frame->breaks = &junction;
  tm_next_path(flow, &junction);
  bool falls_through = false;
  TM_EACH_CHILD(arm, node) {
    if (arm == subject) continue;
    // A pattern that fails may have bound some of its names.
    if (falls_through) weaken_assigned(flow, node);
    tm_run_statement(flow, arm);
    falls_through |= flow->is_python || !flow->is_dead;
    tm_next_path(flow, &junction);
  }
  flow->frame->breaks = outer_breaks;
  tm_meet(flow, &junction, NULL);
}

static void run_with(TmFlow *flow, const TmNode *node) {
  bool may_swallow = false;
  TM_EACH_CHILD(item, node + 1) {
    const TmNode *manager = item->kind == TM_ASSIGN ? tm_next(item + 1) : item, *root = manager;
    while (root->kind == TM_CALL || root->kind == TM_MEMBER) root++;
    TmValue *value = tm_evaluate(flow, manager);
    const TmValue *package = root->kind == TM_NAME ? tm_read_name(flow, root) : value;
    may_swallow |= package->kind != TM_VALUE_FOREIGN || package->number != TM_LIBRARY_TORCH;
    if (manager != item) tm_assign(flow, item + 1, tm_weaken(flow, value));
  }
  flow->guards += may_swallow;
  tm_run_statement(flow, tm_last(node));
  flow->guards -= may_swallow;
  flow->exits += may_swallow;
  if (may_swallow) weaken_assigned(flow, node);
}

void tm_return(TmFlow *flow, TmValue *value) {
  TmFrame *frame = flow->frame;
  tm_keep_alive(value, UINT32_MAX);
  frame->result = tm_choice(flow, frame->result, frame->result_time, value, flow->now);
  frame->result_time = flow->now;
  if (frame->returns) {
    tm_arrive(flow, frame->returns);
  } else {
    flow->has_returned = true;
    tm_note_returned(flow, value);
    TM_EACH(given, flow->givens) {
      given->at_exit |= given->given->facts;
      if (!given->slot || !*given->slot || tm_plain(*given->slot) == given->given) continue;
      given->stored = tm_choice(flow, given->stored, given->time, *given->slot, flow->now);
      given->time = flow->now;
    }
  }
  flow->exits++;
  flow->is_dead = true;
}

static void run_jump(TmFlow *flow, const TmNode *node) {
  TmJunction *target = tm_str_is(node->name, "break")      ? flow->frame->breaks
                       : tm_str_is(node->name, "continue") ? flow->frame->continues
                                                           : NULL;
  flow->exits++;
  if (target) tm_arrive(flow, target);
  // After a `goto`, the code up to its label may not run.
  flow->guards += !target;
  flow->is_dead = target;
}

static TmValue *unseen_argument(TmFlow *flow, const TmNode *parameter) {
  TmPlace place = {flow->module, parameter->name_span};
  TmValue *value = tm_unknown(flow, TM_DOUBT_CALLERS, place);
  tm_apply_type(flow, value, parameter);
  // A decorator of the project's may pack it.
  TM_EACH_CHILD(decorator, parameter->parent) {
    if (decorator->kind != TM_DECORATOR || decorator[1].kind != TM_NAME ||
        tm_read_name(flow, decorator + 1)->kind != TM_VALUE_CODE)
      continue;
    value->number = TM_DOUBT_DECORATOR;
    return value;
  }
  // C++ gives a lambda its indices. A named Python function that is handed on is an entry point.
  if (!flow->is_python && !value->is_tensor && !(parameter->flags & TM_POINTER))
    return tm_index(flow, parameter->name);
  if (!value->is_number && (parameter->parent->name.len || !flow->is_python))
    value->kind = TM_VALUE_INPUT;
  value->is_tensor |= value->kind == TM_VALUE_INPUT;
  return value;
}

TmValue *tm_run_closure(TmFlow *flow, TmValue *closure, TmValue *const *arguments, size_t count,
                        bool is_detached) {
  const TmNode *node = closure->node;
  int depth = 0;
  bool is_running = false;
  for (const TmFrame *frame = flow->frame; frame; frame = frame->outer, depth++)
    is_running |= frame->node == node;
  if (is_running || flow->is_dead ||
      (closure->number && (depth > DEEPEST_CLOSURE || flow->steps_left < node->size)))
    return tm_unknown(flow, TM_DOUBT_LIMIT, tm_place(flow, node));
  if (closure->number++) flow->steps_left -= node->size;

  uint32_t exits = flow->exits;
  TmJunction returns = tm_fork(flow);
  TmFrame frame = {
      .node = node, .returns = &returns, .is_detached = is_detached, .outer = flow->frame};
  if (is_detached) tm_next_path(flow, &returns);
  flow->frame = &frame;
  size_t position = 0;
  TM_EACH_CHILD(child, node) {
    if (child->kind == TM_DECLARE) tm_run_declaration(flow, child);
    if (child->kind != TM_PARAMETER) continue;
    TmValue *value = !arguments || child->flags & TM_VARIADIC ? unseen_argument(flow, child)
                     : position < count && arguments[position]
                         ? arguments[position]
                         : tm_unknown(flow, TM_DOUBT_SOURCE, tm_place(flow, child));
    if (child->variable) tm_set(flow, &flow->variables[child->variable->index], value);
    position++;
  }
  tm_run_statement(flow, tm_last(node));
  if (!flow->is_dead) tm_return(flow, flow->none);
  flow->frame = frame.outer;
  // Its returns all come back here.
  flow->exits = exits;
  tm_meet(flow, &returns, NULL);
  TmValue *result = frame.result ? frame.result : flow->none;
  return result->kind == TM_VALUE_NONE ? result : tm_weaken(flow, result);
}

void tm_run_statement(TmFlow *flow, const TmNode *node) {
  if (!tm_spend(flow)) return;
  flow->now++;
  switch (node->kind) {
  case TM_BLOCK:
    if (node->flags & TM_WITH) {
      run_with(flow, node);
      break;
    }
    // fall through
  case TM_STATEMENT:
    TM_EACH_CHILD(child, node) {
      if (flow->is_dead || tm_deadline_passed()) break;
      tm_run_statement(flow, child);
    }
    flow->is_dead |= never_returns(node);
    break;
  case TM_IF: run_if(flow, node); break;
  case TM_LOOP: run_loop(flow, node); break;
  case TM_BRANCHES: (node->flags & TM_TRY ? run_try : run_cases)(flow, node); break;
  case TM_DECLARE: tm_run_declaration(flow, node); break;
  case TM_JUMP: run_jump(flow, node); break;
  case TM_ASSERT:
    tm_require(flow, tm_evaluate(flow, node + 1), true, tm_place(flow, node + 1));
    break;
  case TM_THROW:
    TM_EACH_CHILD(child, node) tm_evaluate(flow, child);
    flow->is_dead = true;
    break;
  case TM_RETURN: {
    TmValue *value = node->size > 1 ? tm_evaluate(flow, node + 1) : flow->none;
    if (!flow->is_dead) tm_return(flow, value);
    break;
  }
  default: tm_evaluate(flow, node);
  }
}

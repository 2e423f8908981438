// Works out what a call reaches: a nested function, a function of the project, a binding, or a
// library.
#include "analyzer/flow/flow.h"
#include "analyzer/meaning/tensor_api.h"

enum { MOST_ARGUMENTS = 256 };

TmValue *tm_call_argument(const TmCall *call, size_t position, const char *keyword) {
  for (size_t i = call->positional; i < call->count; i++)
    if (tm_str_is(call->nodes[i]->parent->name, keyword)) return call->values[i];
  return tm_positional(call, position);
}

TmCall tm_without_first(const TmCall *call, size_t count) {
  TmCall rest = *call;
  rest.values += count;
  rest.nodes += count;
  rest.count -= count;
  rest.positional -= count;
  rest.has_receiver = false;
  return rest;
}

static void add_argument(TmCall *call, TmValue *value, const TmNode *node) {
  call->is_open |= arrlen(call->values) == MOST_ARGUMENTS;
  if (arrlen(call->values) == MOST_ARGUMENTS) return;
  arrput(call->values, value);
  arrput(call->nodes, node);
}

static void add_unpacked(TmFlow *flow, TmCall *call, TmValue *list, const TmNode *node) {
  TmValue *plain = tm_plain(list);
  bool is_dimensions = plain->kind == TM_VALUE_SIZE || plain->kind == TM_VALUE_STRIDE;
  int rank =
      is_dimensions && plain->number == TM_ALL_DIMENSIONS ? tm_known_rank(tm_facts(plain->a)) : -1;
  if (plain->kind == TM_VALUE_LIST && !plain->a && !plain->fields)
    for (int i = 0; i < plain->number; i++)
      add_argument(call, tm_weaken(flow, plain->items[i]), node);
  else if (rank >= 0)
    for (int i = 0; i < rank; i++)
      add_argument(call, tm_about(flow, plain->kind, plain->a, i, plain->place), node);
  else if (is_dimensions)
    add_argument(call, plain, node); // how many it is may show when the callee is known
  else
    call->is_open = true;
  if (call->is_open) tm_keep_alive(list, UINT32_MAX);
}

static void read_arguments(TmFlow *flow, TmCall *call) {
  TM_EACH_ARGUMENT(argument, call->node) {
    if (argument->kind == TM_KEYWORD || (argument->kind == TM_SPLAT && argument->name.len == 2))
      continue;
    TmValue *value = tm_evaluate(flow, argument);
    // What follows arguments of unknown number has no known position.
    if (call->is_open)
      tm_keep_alive(value, UINT32_MAX);
    else if (argument->kind == TM_SPLAT || tm_str_is(argument->name, "__VA_ARGS__"))
      add_unpacked(flow, call, value, argument);
    else
      add_argument(call, value, argument);
  }
  call->positional = arrlenu(call->values);
  TM_EACH_ARGUMENT(argument, call->node) {
    if (argument->kind == TM_KEYWORD) {
      add_argument(call, tm_evaluate(flow, argument), argument + 1);
    } else if (argument->kind == TM_SPLAT && argument->name.len == 2) {
      call->keywords = tm_plain(tm_evaluate(flow, argument));
      call->is_open = true;
    }
  }
  call->count = arrlenu(call->values);
}

bool tm_holds_tensors(TmFlow *flow, const TmCall *call) {
  for (size_t i = 0; i < call->count; i++) {
    TmValue *value = tm_plain(call->values[i]);
    if ((tm_may_be_tensor(value) && (value->is_tensor || value->kind != TM_VALUE_UNKNOWN)) ||
        tm_is_condition(value) || value->kind == TM_VALUE_OBJECT || value->kind == TM_VALUE_LIST ||
        value->kind == TM_VALUE_STRIDE || value->kind == TM_VALUE_TERMS ||
        tm_has_pointer(flow, value))
      return true;
  }
  return false;
}

// A dispatch macro may be given the name of another, to expand once for each type.
static void run_macro_argument(TmFlow *flow, TmStr name, const TmNode *node) {
  TM_EACH_NAMED(each, tm_functions_named(flow->module, name)) {
    if (each->function->kind != TM_UNIT_MACRO || each->function == flow->function) continue;
    flow->guards++;
    tm_call_function(flow, each->function, &(TmCall){.node = node, .name = name});
    flow->guards--;
  }
}

// A lambda that is an argument runs in the call, as in a dispatch macro or a parallel loop.
static TmValue *run_closure_arguments(TmFlow *flow, const TmCall *call) {
  TmValue *result = NULL;
  bool always_runs = !flow->is_python && tm_str_starts(call->name, "AT_DISPATCH_") &&
                     !tm_str_has(call->name, "_CASE");
  for (size_t i = 0; i < call->count; i++) {
    TmValue *closure = call->values[i];
    if (!flow->is_python && closure->kind == TM_VALUE_FOREIGN)
      run_macro_argument(flow, closure->name, call->node);
    if (closure->kind != TM_VALUE_CLOSURE || (flow->is_python && closure->node->name.len)) continue;
    result = tm_run_closure(flow, closure, NULL, 0, !always_runs);
    closure->is_vague = flow->is_python && closure->node->parent->kind == TM_ASSIGN;
  }
  return flow->is_python ? NULL : result;
}

// `CHECK(x.is_contiguous())` and `CHECK_EQ(x.stride(1), 1)`, whoever defines them: a call whose
// result is dropped has no other use for a test.
static void assume_checked(TmFlow *flow, const TmCall *call) {
  if (call->node->parent->kind != TM_STATEMENT &&
      !(call->node->parent->kind == TM_BINARY && !flow->is_python))
    return;
  for (size_t i = call->has_receiver; i < call->positional && i < 2; i++) {
    TmValue *value = call->values[i], *next = tm_positional(call, i + 1);
    if (!flow->is_python && next && call->count <= 3 &&
        (value->kind == TM_VALUE_STRIDE || value->kind == TM_VALUE_RANK) &&
        tm_str_ends(call->name, "_EQ"))
      value = tm_comparison(flow, tm_str("=="), value, next);
    if (!tm_is_condition(value)) continue;
    // It might only warn, so it proves nothing about a tensor's kind.
    flow->guards++;
    tm_require(flow, value, true, tm_place(flow, call->node));
    flow->guards--;
  }
}

// A macro from another project that is given one tensor may check anything.
static bool is_unread_check(const TmFlow *flow, const TmCall *call) {
  return !flow->is_python && call->count == 1 && !call->has_receiver &&
         call->values[0]->is_tensor && call->node->parent->kind == TM_STATEMENT &&
         tm_str_is_capitals(call->name);
}

TmValue *tm_described_by(TmValue *const *values, size_t count) {
  for (size_t i = 0; i < count; i++) {
    TmValue *value = tm_plain(values[i]);
    if (value->is_tensor && (i || count == 1)) return value;
    const TmField *field = value->kind == TM_VALUE_OBJECT ? value->fields : NULL;
    while (field && field->name.len) field = field->next;
    if (field && field->value) return field->value;
    if (value->kind == TM_VALUE_UNKNOWN && value->described) return value->described;
  }
  return NULL;
}

TmValue *tm_call_unread(TmFlow *flow, TmCall *call) {
  TmPlace place = tm_place(flow, call->node);
  assume_checked(flow, call);
  bool is_plain = true;
  for (size_t i = 0; i < call->count; i++) {
    TmValue *value = call->values[i];
    tm_keep_alive(value, flow->now + 1);
    is_plain &= (i == 0 && call->has_receiver) || value->kind == TM_VALUE_CONSTANT;
    // C++ can rebind an argument, as `std::swap` does.
    const TmVariable *variable = call->nodes[i]->variable;
    if (!flow->is_python && variable && variable->declaration && value->is_tensor &&
        !(i == 0 && call->has_receiver) && !(variable->declaration->flags & TM_CONST) &&
        !tm_str_is_capitals(call->name))
      tm_set(flow, &flow->variables[variable->index], tm_weaken(flow, value));
  }
  if (is_unread_check(flow, call))
    tm_learn(flow, call->values[0], TM_NOTHING_KNOWN & ~TM_UNEXAMINED);
  // With no size beside it, an address can only be wrapped or looked at.
  if (call->count == 1U + call->has_receiver &&
      call->values[call->count - 1]->kind == TM_VALUE_POINTER &&
      call->node->parent->kind != TM_STATEMENT)
    return call->values[call->count - 1];
  size_t first = call->has_receiver && (flow->is_python || tm_is_given(tm_plain(call->values[0])));
  // An address that is a key, or that is logged, reaches no memory.
  bool only_keeps =
      flow->is_python && call->count <= first + 2 &&
      tm_str_in(call->name, "add get pop setdefault discard debug info warning error");
  if (call->count > first && !only_keeps)
    tm_escape(flow, call->values + first, call->count - first, place);
  TmValue *result = tm_unknown(flow, TM_DOUBT_SOURCE, place);
  result->is_vague = !is_plain;
  if (!flow->is_python) result->described = tm_described_by(call->values, call->count);
  return result;
}

TmValue *tm_call_all(TmFlow *flow, const TmMeaning *meaning, const TmCall *call) {
  TmValue *result = NULL;
  // With several candidates, what one checks is not sure to be checked of a tensor's kind.
  flow->guards += meaning->count > 1;
  for (size_t i = 0; i < meaning->count; i++)
    result = tm_either(flow, result, tm_call_function(flow, meaning->functions[i], call));
  flow->guards -= meaning->count > 1;
  flow->is_dead |= meaning->count == 1 && call->node->parent->kind == TM_STATEMENT &&
                   tm_ask(flow, meaning->functions[0])->never_returns;
  return result;
}

TmValue *tm_call_guessed(TmFlow *flow, const TmMeaning *meaning, const TmCall *call) {
  flow->guards++;
  TmValue *result = tm_call_all(flow, meaning, call);
  flow->guards--;
  return tm_weaken(flow, result);
}

TmValue *tm_call_with_object(TmFlow *flow, const TmMeaning *method, TmValue *object,
                             const TmCall *call) {
  size_t skipped = call->has_receiver;
  TmCall bound = *call;
  bound.count += 1 - skipped;
  bound.positional += 1 - skipped;
  bound.has_receiver = true;
  bound.values = tm_arena_reserve(&flow->arena, bound.count * sizeof *bound.values);
  bound.nodes = tm_arena_reserve(&flow->arena, bound.count * sizeof *bound.nodes);
  bound.values[0] = object;
  bound.nodes[0] = skipped ? call->nodes[0] : call->node + 1;
  for (size_t i = skipped; i < call->count; i++) {
    bound.values[i + 1 - skipped] = call->values[i];
    bound.nodes[i + 1 - skipped] = call->nodes[i];
  }
  return tm_call_all(flow, method, &bound);
}

static TmValue *call_closure(TmFlow *flow, TmValue *closure, const TmCall *call) {
  bool is_kernel = flow->is_python && call->node->flags & TM_LAUNCH, was_kernel = flow->in_kernel;
  TmValue **arguments = NULL;
  TM_EACH_CHILD(parameter, closure->node) {
    if (parameter->kind != TM_PARAMETER) continue;
    TmValue *value =
        tm_call_argument(call, arrlenu(arguments), tm_copy(&flow->arena, parameter->name));
    for (size_t i = 0; i < call->count && is_kernel; i++)
      if (call->values[i] == value && tm_seems_tensor(value))
        value = tm_pointer_to(flow, value, tm_whole_place(flow, call->nodes[i]));
    arrput(arguments, value);
  }
  arrput(arguments, NULL);
  // A generator's body runs later, and a decorator can do anything.
  bool is_detached = closure->node[1].kind == TM_DECORATOR || flow->is_async;
  TM_EACH_NODE(node, closure->node) is_detached |= (node->flags & TM_YIELD) != 0;
  flow->in_kernel |= is_kernel;
  TmValue *result = tm_run_closure(flow, closure, arguments, arrlenu(arguments), is_detached);
  flow->in_kernel = was_kernel;
  arrfree(arguments);
  return result;
}

static TmValue *call_known(TmFlow *flow, TmValue *callee, TmCall *call, int depth) {
  callee = tm_plain(callee);
  switch (callee->kind) {
  case TM_VALUE_CLOSURE:
    return callee->node->flags & TM_CLASS ? NULL : call_closure(flow, callee, call);
  case TM_VALUE_CODE:
    if (callee->meaning->module) return tm_call_class(flow, callee->meaning, call);
    return tm_call_all(flow, callee->meaning, call);
  case TM_VALUE_OBJECT: return tm_call_python_object(flow, callee, call);
  case TM_VALUE_FOREIGN:
    call->name = callee->name;
    return (flow->is_python ? tm_call_python_name : tm_call_cpp_name)(flow, callee, call);
  case TM_VALUE_CHOICE: {
    if (!depth || !callee->b) return NULL;
    flow->guards++;
    TmValue *first = call_known(flow, callee->a, call, depth - 1),
            *second = call_known(flow, callee->b, call, depth - 1);
    flow->guards--;
    if (!first && !second) return NULL;
    return tm_weaken(flow, first && second
                               ? tm_either(flow, first, second)
                               : tm_unknown(flow, TM_DOUBT_SOURCE, tm_place(flow, call->node)));
  }
  default: return NULL;
  }
}

TmValue *tm_call_value(TmFlow *flow, TmValue *callee, TmCall *call) {
  TmValue *result = call_known(flow, callee, call, 4);
  return result ? result : tm_call_unread(flow, call);
}

static TmValue *call_method(TmFlow *flow, TmCall *call) {
  TmValue *object = call->values[0], *plain = tm_plain(object), *result = NULL;
  const TmMeaning *class =
      plain == flow->self || plain->kind == TM_VALUE_OBJECT ? plain->meaning : NULL;
  if ((class && flow->is_python && (result = tm_call_own_method(flow, class, call))) ||
      (result = tm_call_holder_method(flow, call)) ||
      (result = tm_call_tensor_operator(flow, call)) || object->is_tensor)
    return result;
  TmCall rest = tm_without_first(call, 1);
  for (const TmField *field = plain->fields; field; field = field->next)
    if (field->value && tm_str_equal(field->name, call->name))
      return call_known(flow, field->value, &rest, 4);
  return (flow->is_python ? tm_call_extension : tm_call_cpp_method)(flow, call);
}

// One of PyTorch's, which the table does not list.
static bool is_operator(const TmFlow *flow, const TmValue *callee, const TmCall *call) {
  if (call->has_receiver) return callee->is_tensor;
  return flow->is_python
             ? callee->kind == TM_VALUE_FOREIGN && callee->number == TM_LIBRARY_TORCH
             : tm_str_starts(call->node->scope, "at") || tm_str_starts(call->node->scope, "torch");
}

TmValue *tm_evaluate_call(TmFlow *flow, const TmNode *node) {
  TmCall call = {.node = node, .name = node->name};
  const TmNode *named = node + 1;
  const TmValue *grid = NULL;
  if (flow->is_python && node->flags & TM_LAUNCH) {
    for (const TmNode *index = tm_next(++named); index; index = tm_next(index))
      grid = grid ? (tm_evaluate(flow, index), flow->none) : tm_evaluate(flow, index);
  }
  TmValue *callee = tm_evaluate(flow, named + (named->kind == TM_MEMBER));
  if (named->kind == TM_MEMBER) {
    TmValueKind kind = tm_plain(callee)->kind;
    bool is_global_tensor = kind == TM_VALUE_FOREIGN &&
                            tm_plain(callee)->number == TM_LIBRARY_BUILT_IN && tm_api(node->name);
    call.has_receiver =
        !flow->is_python || is_global_tensor || (kind != TM_VALUE_CODE && kind != TM_VALUE_FOREIGN);
    if (call.has_receiver)
      add_argument(&call, callee, named + 1);
    else
      callee = tm_member(flow, callee, named);
  } else if (flow->is_python && node->flags & TM_LAUNCH &&
             tm_plain(callee)->kind != TM_VALUE_CODE &&
             tm_plain(callee)->kind != TM_VALUE_CLOSURE && callee->kind != TM_VALUE_CHOICE) {
    callee = tm_unknown(flow, TM_DOUBT_SOURCE, tm_place(flow, node)); // an item of a table
  }
  flow->summary.is_near_sparse |= node->name.len > 5 &&
                                  (node->scope.len || named->kind == TM_MEMBER) &&
                                  tm_str_hints(node->name, "sparse mkldnn quantiz coalesce");
  read_arguments(flow, &call);
  tm_note_device_choice(flow, node);
  if (!flow->is_python && node->flags & TM_LAUNCH) tm_note_launch(flow, node);
  flow->now++;
  bool is_map = callee->kind == TM_VALUE_FOREIGN && tm_str_is(callee->name, "map");
  TmValue *dispatched = is_map ? NULL : run_closure_arguments(flow, &call);
  TmValue *result =
      call.has_receiver ? call_method(flow, &call) : call_known(flow, callee, &call, 4);
  if (!result && grid) result = tm_launch_unread(flow, grid, &call);
  if (!result) {
    result = tm_call_unread(flow, &call);
    tm_note_unread_launch(flow, callee, &call);
    if (result->kind == TM_VALUE_UNKNOWN && is_operator(flow, callee, &call)) {
      result->number = TM_DOUBT_OPERATOR;
      result->is_tensor = callee->a && tm_str_is(callee->a->name, "functional");
    }
  }
  tm_note_handed_over(flow, callee, &call);
  for (size_t i = 0; i < call.count; i++) {
    const TmValue *code = call.values[i];
    for (size_t k = 0; code->kind == TM_VALUE_CODE && code != result && k < code->meaning->count;
         k++)
      arrput(flow->mentioned, code->meaning->functions[k]);
  }
  arrfree(call.values);
  arrfree(call.nodes);
  return dispatched && dispatched->kind != TM_VALUE_NONE ? dispatched : result;
}

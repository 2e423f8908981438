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

static bool holds_tensors(TmFlow *flow, const TmCall *call) {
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

static TmValue *call_unread(TmFlow *flow, TmCall *call) {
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
  size_t first = call->has_receiver && (flow->is_python || tm_is_given(tm_plain(call->values[0])));
  if (call->count > first) tm_escape(flow, call->values + first, call->count - first, place);
  TmValue *result = tm_unknown(flow, TM_DOUBT_SOURCE, place);
  result->is_vague = !is_plain;
  return result;
}

static TmValue *call_all(TmFlow *flow, const TmMeaning *meaning, const TmCall *call) {
  TmValue *result = NULL;
  // With several candidates, what one checks is not sure to be checked of a tensor's kind.
  flow->guards += meaning->count > 1;
  for (size_t i = 0; i < meaning->count; i++)
    result = tm_either(flow, result, tm_call_function(flow, meaning->functions[i], call));
  flow->guards -= meaning->count > 1;
  return result;
}

static TmValue *call_with_object(TmFlow *flow, const TmMeaning *method, TmValue *object,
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
  return call_all(flow, method, &bound);
}

static TmMeaning method_of(TmFlow *flow, const TmMeaning *class, const char *name) {
  TmMeaning method = tm_member_meaning(flow->view, class, tm_str(name));
  flow->summary.asked |= method.asked;
  return method;
}

static TmValue *call_class(TmFlow *flow, const TmMeaning *class, TmCall *call) {
  TmValue *object = tm_new_value(flow, TM_VALUE_OBJECT, NULL, NULL);
  TmNamedRange methods = tm_methods_of(class->module, class->class_name);
  bool is_applied = tm_is_autograd_class(methods.first->function->bases) &&
                    (call->count || tm_str_is(call->name, "apply"));
  TmMeaning method = method_of(flow, class, is_applied ? "forward" : "__init__");
  object->meaning = class;
  // With a `setup_context`, `forward` takes no context.
  TmValue *result = !method.count ? call_unread(flow, call)
                    : is_applied && method_of(flow, class, "setup_context").count
                        ? call_all(flow, &method, call)
                        : call_with_object(flow, &method, object, call);
  return is_applied ? result : object;
}

static TmValue *call_bound(TmFlow *flow, TmBindingKind kind, TmStr space, TmCall *call) {
  if (!holds_tensors(flow, call)) return NULL;
  TmCall unbound = *call;
  if (call->has_receiver)
    unbound = (TmCall){call->node,      call->name,      call->values + 1,
                       call->nodes + 1, call->count - 1, call->positional - 1,
                       false,           call->is_open,   call->keywords};
  TmMeaning meaning =
      tm_bound_meaning(flow->view, flow->module, kind, space, call->name, unbound.count);
  flow->summary.asked |= meaning.asked;
  return meaning.count ? call_all(flow, &meaning, &unbound) : NULL;
}

static TmCppCall describe(const TmCall *call, TmStr owner) {
  TmCppCall wanted = {call->name, owner, call->count, 0, 0, 0};
  for (size_t i = 0; i < call->count && i < 32; i++) {
    wanted.tensors |= (uint32_t)call->values[i]->is_tensor << i;
    const TmValue *value = call->values[i];
    wanted.numbers |= (uint32_t)((value->kind >= TM_VALUE_SIZE && value->kind <= TM_VALUE_RANK) ||
                                 (value->is_exact && value->number) ||
                                 (tm_is_given(value) && value->is_number && !value->is_address))
                      << i;
    wanted.pointers |=
        (uint32_t)(call->values[i]->kind == TM_VALUE_POINTER || call->values[i]->is_address) << i;
  }
  return wanted;
}

static TmCall without_first(const TmCall *call, size_t count) {
  return (TmCall){call->node,
                  call->name,
                  call->values + count,
                  call->nodes + count,
                  call->count - count,
                  call->positional - count,
                  false,
                  call->is_open,
                  NULL};
}

static bool may_name_function(const TmValue *name) {
  return name->node && !name->node->scope.len && name->name.len > 2 &&
         !tm_str_ends(name->name, "_t") &&
         !tm_str_in(name->name, "bool void int float double char long");
}

// A stub or a macro that passes its last arguments on to what was registered for it, and the
// launchers that take a kernel with its arguments, such as `hipLaunchKernelGGL`.
static TmValue *call_indirectly(TmFlow *flow, const TmCall *call) {
  enum { MOST_LEADING = 6 };
  for (size_t leading = 1; leading <= MOST_LEADING && leading < call->count; leading++) {
    TmCall rest = without_first(call, leading);
    const TmValue *named = call->values[0]->kind == TM_VALUE_FOREIGN || call->count < 2
                               ? call->values[0]
                               : call->values[1];
    TmMeaning meaning = {0};
    if (leading == 1)
      meaning = tm_bound_meaning(flow->view, flow->module, TM_DISPATCHED, (TmStr){0},
                                 tm_str_equal(call->values[0]->name, flow->function->name)
                                     ? flow->function->name
                                     : call->name,
                                 rest.count);
    if (!meaning.count && named->kind == TM_VALUE_FOREIGN &&
        (tm_str_hints(call->name, "launchkernel") ||
         (named == call->values[0] && tm_str_is_capitals(call->name) &&
          !tm_str_is_capitals(named->name) && may_name_function(named)))) {
      rest.name = named->name;
      meaning = tm_cpp_meaning(flow->view, flow->module, describe(&rest, flow->function->owner));
    }
    flow->summary.asked |= meaning.asked;
    if (meaning.count) return call_all(flow, &meaning, &rest);
  }
  return NULL;
}

static TmValue *call_cpp_name(TmFlow *flow, const TmValue *callee, TmCall *call) {
  TmStr scope = callee->node ? callee->node->scope : (TmStr){0}, root = {scope.at, 0};
  if (tm_str_starts(scope, "::")) root.at = (scope = tm_str_from(scope, 2)).at;
  while (root.len < scope.len && tm_is_word_byte(scope.at[root.len])) root.len++;
  bool is_torch = tm_str_in(root, "at torch c10 native"),
       is_standard = tm_str_in(root, "std thrust cub sycl py");
  bool is_own = tm_module_defines(flow->module, call->name) && !is_standard;
  TmValue *result =
      is_own && !is_torch && !tm_str_starts(call->name, "TORCH_")
          ? NULL
          : tm_call_library(flow, call, is_torch ? TM_LIBRARY_TORCH : TM_LIBRARY_BUILT_IN);
  if (!result && (is_torch || (!scope.len && !is_own && call->count &&
                               (call->values[0]->is_tensor || tm_api(call->name) == TM_API_LIKE))))
    result = tm_call_tensor_operator(flow, call);
  if (!result && is_torch && tm_str_in(call->name, "TensorOptions dtype device"))
    result = tm_new_value(flow, TM_VALUE_OPTIONS, NULL, NULL),
    result->number = tm_str_is(call->name, "TensorOptions") && call->count;
  if (result || is_standard || tm_str_starts(call->name, "AT_DISPATCH_") ||
      (is_torch && !tm_str_has(scope, "native") && !is_own))
    return result;
  // A macro can reach tensors by name.
  bool holds = holds_tensors(flow, call);
  if (!is_own && !holds && !(flow->has_tensors && tm_str_is_capitals(call->name))) return NULL;

  TmStr owner = scope;
  if (memchr(scope.len ? scope.at : "", '<', scope.len)) owner.len = strcspn(scope.at, "<");
  owner = scope.len ? tm_str_last_part(owner, ": ") : flow->function->owner;
  if (tm_str_is(call->name, "apply") && scope.len) {
    TmMeaning forward = tm_cpp_meaning(
        flow->view, flow->module, (TmCppCall){tm_str("forward"), owner, call->count + 1, 0, 0, 0});
    flow->summary.asked |= forward.asked;
    if (forward.count)
      return call_with_object(flow, &forward, tm_new_value(flow, TM_VALUE_OBJECT, NULL, NULL),
                              call);
  }
  bool names_callee =
      call->count && call->values[0]->kind == TM_VALUE_FOREIGN && holds &&
      (tm_str_is_capitals(call->name) || tm_str_equal(call->values[0]->name, flow->function->name));
  if (names_callee && (result = call_indirectly(flow, call))) return result;
  TmMeaning meaning = tm_cpp_meaning(flow->view, flow->module, describe(call, owner));
  flow->summary.asked |= meaning.asked;
  return meaning.count ? call_all(flow, &meaning, call)
         : holds       ? call_indirectly(flow, call)
                       : NULL;
}

static TmValue *call_python_name(TmFlow *flow, const TmValue *callee, TmCall *call) {
  TmLibraryKind library = (TmLibraryKind)callee->number;
  if (library == TM_LIBRARY_TORCH_OPS && callee->a &&
      (tm_str_is(callee->name, "default") ||
       (callee->a->a && callee->a->a->a && !tm_str_is(callee->a->a->name, "ops"))))
    call->name = (callee = callee->a)->name; // an overload, such as `.default`
  if (library == TM_LIBRARY_TORCH_OPS && callee->a && tm_str_is(callee->a->name, "aten"))
    library = TM_LIBRARY_TORCH;
  TmValue *result = tm_call_library(flow, call, library);
  // `torch.cuda.FloatTensor(rows, columns)`.
  if (!result && (library == TM_LIBRARY_TORCH || library == TM_LIBRARY_TORCH_OTHER) && callee->a &&
      tm_str_in(callee->a->name, "torch cuda") && tm_str_ends(call->name, "Tensor") &&
      call->count && !call->values[0]->is_tensor)
    result = tm_fresh(flow, TM_NOTHING_KNOWN, tm_place(flow, call->node));
  if (!result && library == TM_LIBRARY_TORCH) result = tm_call_tensor_operator(flow, call);
  if (!result && (library == TM_LIBRARY_OTHER || library == TM_LIBRARY_TORCH_OPS))
    result = call_bound(flow, callee->is_vague ? TM_BOUND_BY_PREFIX : TM_BOUND,
                        callee->a ? callee->a->name : (TmStr){0}, call);
  // `wrap_triton(kernel)`, and decorators that are applied by hand.
  if (!result && call->positional == 1 && call->values[0]->kind == TM_VALUE_CODE &&
      call->values[0]->meaning->count &&
      (library == TM_LIBRARY_TRITON || library == TM_LIBRARY_TORCH_OTHER ||
       library == TM_LIBRARY_TORCH))
    result = call->values[0];
  return result;
}

static TmValue *call_closure(TmFlow *flow, TmValue *closure, const TmCall *call) {
  TmValue **arguments = NULL;
  TM_EACH_CHILD(parameter, closure->node) {
    if (parameter->kind != TM_PARAMETER) continue;
    TmValue *value =
        tm_call_argument(call, arrlenu(arguments), tm_copy(&flow->arena, parameter->name));
    bool is_address = flow->is_python && call->node->flags & TM_LAUNCH && value && value->is_tensor;
    if (is_address) value = tm_pointer_to(flow, value, tm_whole_place(flow, call->node));
    arrput(arguments, value);
  }
  arrput(arguments, NULL);
  bool is_kernel = flow->is_python && call->node->flags & TM_LAUNCH, was_kernel = flow->in_kernel;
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
    if (callee->meaning->module) return call_class(flow, callee->meaning, call);
    return call_all(flow, callee->meaning, call);
  case TM_VALUE_OBJECT: {
    TmMeaning method =
        callee->meaning ? method_of(flow, callee->meaning, "__call__") : (TmMeaning){0};
    if (!method.count && callee->meaning) method = method_of(flow, callee->meaning, "forward");
    return method.count ? call_with_object(flow, &method, callee, call) : NULL;
  }
  case TM_VALUE_FOREIGN:
    call->name = callee->name;
    return (flow->is_python ? call_python_name : call_cpp_name)(flow, callee, call);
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
  return result ? result : call_unread(flow, call);
}

static TmValue *call_method(TmFlow *flow, TmCall *call) {
  TmValue *object = call->values[0], *plain = tm_plain(object), *result = NULL;
  const TmMeaning *class =
      plain == flow->self || plain->kind == TM_VALUE_OBJECT ? plain->meaning : NULL;
  if (class && flow->is_python) {
    TmMeaning method = tm_member_meaning(flow->view, class, call->name);
    flow->summary.asked |= method.asked;
    if (method.count) return call_all(flow, &method, call);
  }
  if ((result = tm_call_holder_method(flow, call)) ||
      (result = tm_call_tensor_operator(flow, call)))
    return result;
  if (object->is_tensor) return NULL;
  TmCall rest = without_first(call, 1);
  rest.keywords = call->keywords;
  for (const TmField *field = plain->fields; field; field = field->next)
    if (field->value && tm_str_equal(field->name, call->name))
      return call_known(flow, field->value, &rest, 4);
  // An extension that was loaded at run time. Modules and optimisers have these methods of their
  // own.
  bool may_be_extension = flow->is_python &&
                          (plain->kind == TM_VALUE_UNKNOWN || plain->kind == TM_VALUE_FIELD) &&
                          !tm_str_in(call->name, "forward backward apply step update get pop add");
  return may_be_extension ? call_bound(flow, TM_BOUND, plain->name, call) : NULL;
}

TmValue *tm_evaluate_call(TmFlow *flow, const TmNode *node) {
  TmCall call = {.node = node, .name = node->name};
  const TmNode *named = node + 1;
  if (flow->is_python && node->flags & TM_LAUNCH) {
    for (const TmNode *grid = tm_next(++named); grid; grid = tm_next(grid)) tm_evaluate(flow, grid);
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
  if (!result) result = call_unread(flow, &call);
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

// Evaluates a call: as a built-in, a check, a kernel launch or a callee of the project's.
#include "analyzer/layout/trace.h"
#include "analyzer/meaning/tensor_api.h"

static bool is_python(const TmTrace *t) { return t->frame->unit->outline->language == TM_PYTHON; }

// Containers and wrappers, which pass their contents through.
static TmValue *evaluate_plumbing(TmTrace *t, const TmCall *call) {
  const TmNode *node = call->node;
  TmValue *first = call->count ? call->arguments[0] : NULL, *object = call->object;
  if (tm_str_is(node->name, "get_saved_variables")) return tm_value(t, TM_VALUE_SAVED, NULL, node);
  if (object && object->kind == TM_VALUE_ITEMS && first &&
      tm_str_in(node->name, "append push_back emplace_back extend")) {
    object->other = tm_choice(t, object->other, first);
    object->is_followed |= first->is_followed;
    return object;
  }
  if (object && (object->kind == TM_VALUE_SHAPE || object->kind == TM_VALUE_STRIDES) &&
      tm_str_in(node->name, "vec data begin end"))
    return object;
  if (object && object->kind == TM_VALUE_ITEMS && !first && tm_str_in(node->name, "data begin end"))
    return object;
  if (object || !first) return NULL;
  if (tm_str_in(node->name,
                "move forward list tuple all device_pointer_cast device_ptr raw_pointer_cast"))
    return tm_str_is(node->name, "all") ? tm_element(t, first, -1, node)
           : call->count == 1           ? first
                                        : NULL;
  if (tm_str_in(node->name, "make_tuple make_pair"))
    return tm_items(t, call->arguments, call->count, node);
  if (tm_str_is(node->name, "get") && node->type.len == 1)
    return tm_element(t, first, node->type.at[0] - '0', node);
  if (tm_str_is(node->name, "int") && first->kind == TM_VALUE_NUMBER) return first;
  if (tm_str_in(node->name, "len isinstance range print device_of type str"))
    return tm_number(t, 0, node);
  return NULL;
}

static bool is_condition(const TmValue *value) { return value->kind >= TM_VALUE_TEST; }

// A configured check throws if it is a statement, and otherwise tests its first argument.
static TmValue *evaluate_configured_check(TmTrace *t, const TmCall *call) {
  TmValue *test = NULL;
  for (size_t i = call->count; i--;) {
    test = tm_value(t, TM_VALUE_TEST, call->arguments[i], call->node);
    test->is_strided = true;
    if (call->node->parent->kind == TM_STATEMENT) tm_assume(t, test, true, call->node);
  }
  return test;
}

// `TORCH_CHECK(condition, ...)` in any project's spelling.
static TmValue *evaluate_check(TmTrace *t, const TmCall *call) {
  TmStr name = call->node->name;
  if (t->analysis->contiguity_checks && tm_str_in(name, t->analysis->contiguity_checks))
    return evaluate_configured_check(t, call);
  if (!tm_str_hints(name, "check assert enforce require error throw") ||
      tm_str_hints(name, "checkpoint"))
    return NULL;
  TmValue *first = call->count ? call->arguments[0] : NULL;
  bool always_fails = tm_str_in(name, "AT_ERROR CAFFE_THROW C10_THROW_ERROR THError NVTE_ERROR") ||
                      (first && tm_str_is(tm_child(call->node, 1)->name, "false"));
  if (always_fails)
    t->live = false;
  else if (first && is_condition(first))
    tm_assume(t, first, !tm_str_hints(name, "false"), call->node);
  else if (!first || first->kind != TM_VALUE_NUMBER || first->of)
    return NULL;
  return tm_number(t, 0, call->node);
}

static bool is_shape_of(const TmValue *value, const TmValue *tensor) {
  const TmValue *size = value->kind != TM_VALUE_ITEMS ? NULL
                        : value->count > 1            ? value->items[value->count - 1]
                                                      : value->other;
  return size ? size->terms & TM_TERM_SIZE : value->kind == TM_VALUE_SHAPE && value->of == tensor;
}

void tm_hand_over(TmTrace *t, const TmCall *call, uint32_t group) {
  for (size_t i = 0; i < call->count; i++) {
    TmValue *address = call->arguments[i];
    if (!tm_is_address(address)) continue;
    bool has_shape = i + 1 < call->count && is_shape_of(call->arguments[i + 1], address->of);
    tm_record(t,
              (TmEvent){.kind = TM_EVENT_HANDED,
                        .tensor = address->of,
                        .address = address,
                        .group = group,
                        .has_shape = has_shape},
              call->node);
  }
}

// `kernel[grid](...)` is a launch if its subscript is not a plain index, as in `handlers[0](x)`.
static bool is_triton_launch(const TmTrace *t, const TmNode *node) {
  if (!is_python(t) || !(node->flags & TM_LAUNCH) || !node->name.len) return false;
  const TmNode *grid = tm_next(node + 2);
  if (!grid) return false;
  uint8_t kind = tm_definition(grid)->kind;
  return kind == TM_LIST || kind == TM_FUNCTION || tm_next(grid) ||
         tm_str_hints(grid->name, "grid") || tm_str_hints(node->name, "kernel");
}

// Triton turns each tensor into its address. Returns whether any address is among the arguments.
static bool take_addresses(TmTrace *t, const TmCall *call) {
  bool is_launch = is_triton_launch(t, call->node), any = false;
  for (size_t i = 0; i < call->count; i++) {
    TmValue **argument = &call->arguments[i];
    if (is_launch && tm_may_be_tensor(*argument)) {
      tm_use_as_strided(t, *argument);
      if ((*argument)->is_tensor || (*argument)->kind != TM_VALUE_UNKNOWN)
        *argument = tm_address(t, *argument, call->node);
    }
    any |= tm_is_address(*argument) || (*argument)->group;
  }
  return any;
}

static bool mark_maybe_checked(TmValue *value, void *unused) {
  (void)unused;
  value->maybe_checked = true;
  return tm_shares_memory(value);
}

// Code that cannot be seen may run lambdas, read tensors and, by its name, check them.
static TmValue *evaluate_unseen(TmTrace *t, const TmCall *call) {
  const TmNode *node = call->node;
  bool may_check =
      tm_str_hints(node->name, "check assert valid ensure verify contig layout can_use");
  for (size_t i = 0; i < call->count; i++) {
    TmValue *argument = call->arguments[i];
    if (argument->kind == TM_VALUE_CLOSURE && !is_python(t))
      tm_enter_closure(t, argument, &(TmCall){.node = node});
    tm_mark_read(t, argument);
    if (may_check) tm_visit_sources(argument, mark_maybe_checked, NULL);
    if (tm_str_hints(node->name, "check_contig checkcontig checkallcontig assert_contig") &&
        tm_may_be_tensor(argument))
      tm_use_as_strided(t, argument);
  }
  if (call->object) tm_mark_read(t, call->object);
  TmValue *result = tm_value(t, TM_VALUE_UNKNOWN, NULL, node);
  // In a kernel, a function of an index is an index.
  for (size_t i = 0; i < call->count && t->frame->on_device; i++)
    if (call->arguments[i]->terms & TM_TERM_VARIES)
      result = tm_arithmetic(t, tm_str("?"), call->arguments[i], result, node);
  return result;
}

static bool follow(TmValue *value, void *unused) {
  (void)unused;
  value->is_followed = true;
  return value->kind != TM_VALUE_FRESH;
}

// The first pass found which of the traced function's calls matter, and for which arguments.
static bool is_worth_entering(TmTrace *t, const TmCall *call) {
  uint64_t chosen =
      t->follow && !t->frame->call.node ? t->follow[call->node - t->frame->unit->model->root] : 0;
  bool worth = chosen != 0;
  for (size_t i = 0; i < call->count; i++) {
    if (i < 63 && chosen >> i & 1) tm_visit_sources(call->arguments[i], follow, NULL);
    worth |= call->arguments[i]->is_followed && (t->frame->call.node || t->follows_inputs);
  }
  // A macro can reach the tensors of the function around it without being given them.
  TmUnit **macros = tm_units_named(t->frame->unit->outline, call->node->name);
  worth |= macros && macros[0]->kind == TM_UNIT_MACRO && tm_unit_has_word(macros[0], "data_ptr");
  return worth && !(t->follows_inputs && call->node->flags & TM_LAUNCH);
}

static TmValue *evaluate_project_call(TmTrace *t, const TmCall *call) {
  uint32_t group = t->frame->group;
  if (take_addresses(t, call)) {
    if (!t->frame->on_device && (!group || call->node->flags & TM_LAUNCH)) group = tm_new_group(t);
    tm_hand_over(t, call, group);
  }
  size_t record = arrlenu(t->calls);
  if (!t->frame->call.node)
    arrput(t->calls, ((TmCallRecord){call->node, NULL, call->arguments, call->count, t->now}));
  TmValue *result = call->callee && call->callee->kind == TM_VALUE_CLOSURE
                        ? tm_enter_closure(t, call->callee, call)
                    : is_worth_entering(t, call) ? tm_enter_callee(t, call, group)
                                                 : NULL;
  if (!result) result = evaluate_unseen(t, call);
  if (!t->frame->call.node) t->calls[record].result = result;
  return result;
}

TmValue *tm_evaluate_call(TmTrace *t, const TmNode *node) {
  TmCall call = {.node = node, .count = tm_argument_count(node)};
  if (tm_receiver(node))
    call.object = tm_evaluate(t, tm_receiver(node));
  else
    call.callee = tm_evaluate(t, node + 1);
  call.arguments = tm_arena_alloc(&t->arena, call.count * sizeof(TmValue *));
  size_t position = 0;
  TM_EACH_ARGUMENT(argument, node) call.arguments[position++] = tm_evaluate(t, argument);

  bool is_builtin =
      !(node->flags & TM_LAUNCH) && !(call.callee && call.callee->kind == TM_VALUE_CLOSURE);
  TmValue *result = NULL;
  if (is_builtin)
    result =
        t->frame->on_device ? tm_evaluate_device_call(t, &call) : tm_evaluate_tensor_call(t, &call);
  if (is_builtin && !result) result = evaluate_plumbing(t, &call);
  if (is_builtin && !result) result = evaluate_check(t, &call);
  return result ? result : evaluate_project_call(t, &call);
}

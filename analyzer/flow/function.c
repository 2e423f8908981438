// Reads one function from its parameters to its summary.
#include "analyzer/flow/flow.h"

static bool is_autograd_method(const TmFunction *function, const char *name) {
  return function->kind == TM_UNIT_FUNCTION && tm_str_is(function->name, name) &&
         tm_serves_autograd(function);
}

static const TmNode *decorator_name(const TmNode *decorator) {
  const TmNode *name = decorator + 1;
  return name->kind == TM_CALL ? name + 1 : name;
}

// A decorator of the project's that packs tensors anywhere is taken to pack the arguments.
static void read_decorator(TmFlow *flow, const TmNode *decorator) {
  const TmNode *name = decorator_name(decorator);
  flow->summary.is_decorated = true;
  const TmValue *value = tm_plain(tm_evaluate(flow, name));
  flow->in_kernel |= tm_str_is(name->name, "jit") &&
                     !(value->kind == TM_VALUE_FOREIGN && value->number == TM_LIBRARY_TORCH_OTHER);
  flow->summary.is_triton |=
      flow->in_kernel && value->kind == TM_VALUE_FOREIGN && value->number == TM_LIBRARY_TRITON;
  if (tm_str_is(name->name, "staticmethod")) flow->summary.has_self = false;
  if (value->kind == TM_VALUE_CODE) {
    flow->is_wrapped = true;
    for (size_t i = 0; i < value->meaning->count; i++) {
      const TmSummary *wrapper = tm_ask(flow, value->meaning->functions[i]);
      if (wrapper->packs && wrapper->spared < flow->first_packed)
        flow->first_packed = wrapper->spared;
      flow->summary.chooses_device |= wrapper->chooses_device;
    }
  } else if (value->kind == TM_VALUE_FOREIGN && value->number == TM_LIBRARY_OTHER && !value->a &&
             (name == decorator + 1 || !tm_argument(decorator + 1, 0))) {
    // One that is given a name or a key registers the function, and leaves its arguments alone.
    flow->summary.has_unread_decorator = true;
  } else {
    flow->is_wrapped |= value->kind != TM_VALUE_FOREIGN || value->number == TM_LIBRARY_OTHER ||
                        (value->number == TM_LIBRARY_BUILT_IN &&
                         !tm_str_in(name->name, "staticmethod classmethod"));
    flow->is_async |= tm_str_is(name->name, "contextmanager");
  }
}

static TmValue *parameter_value(TmFlow *flow, const TmNode *node, size_t position) {
  TmValue *value;
  if (position && is_autograd_method(flow->function, "backward")) {
    value = tm_new_value(flow, TM_VALUE_GRADIENT, NULL, NULL);
    value->is_tensor = true;
  } else {
    value = tm_new_given(flow, TM_VALUE_PARAMETER, NULL, node->name, (int)position);
    bool can_rebind = flow->function->kind == TM_UNIT_MACRO ||
                      (node->flags & TM_REFERENCE && !(node->flags & TM_CONST));
    if (can_rebind && node->variable)
      arrlast(flow->givens).slot = &flow->variables[node->variable->index];
  }
  value->place = (TmPlace){flow->module, node->name_span};
  tm_apply_type(flow, value, node);
  flow->has_tensors |= value->is_tensor;
  if (position >= flow->first_packed && !flow->in_kernel)
    value->facts = tm_only_layouts(TM_ROW_MAJOR);
  return value;
}

static TmFormal *read_parameters(TmFlow *flow, const TmNode *root) {
  TmFormal *parameters = NULL;
  const TmFunction *function = flow->function;
  flow->summary.has_self = function->owner.len && (flow->is_python || function->takes_context);
  TM_EACH_CHILD(child, root)
    if (child->kind == TM_DECORATOR) read_decorator(flow, child);
  flow->in_forward = is_autograd_method(function, "forward");
  TM_EACH_CHILD(child, root) {
    if (child->kind != TM_PARAMETER) continue;
    TmValue *value = parameter_value(flow, child, arrlenu(parameters));
    if (!parameters && flow->summary.has_self) {
      TmMeaning class = {.module = flow->module, .class_name = function->owner};
      value->meaning = tm_arena_copy(&flow->arena, &class, sizeof class);
      flow->self = value;
    }
    if (child->variable) {
      TmValue *held = value->hides_kind ? tm_weaken(flow, value) : value;
      flow->variables[child->variable->index] = held;
      child->variable->is_shared |= value->hides_kind;
    }
    TmStr name = tm_str_is(child->name, "__VA_ARGS__")
                     ? tm_str("__VA_ARGS__")
                     : tm_source_text(flow->module->source, child->name_span);
    arrput(parameters,
           ((TmFormal){
               name, value->place, child->flags & TM_VARIADIC, child->size > 1,
               flow->is_python &&
                   tm_str_ends(tm_text_before(flow->module->source, child->name_span.start), "**"),
               tm_str_ends(child->type, "constexpr")}));
  }
  // Autograd's methods are static, and are given their context all the same.
  if (flow->in_forward && flow->givens) flow->summary.has_self = true;
  if (function->kind == TM_UNIT_MACRO)
    flow->self = tm_new_given(flow, TM_VALUE_FREE, NULL, tm_str("this"), 0);
  return parameters;
}

static TmMeaning sibling(TmFlow *flow, const char *name) {
  TmMeaning class = {.module = flow->module, .class_name = flow->function->owner};
  return tm_member_meaning(flow->view, &class, tm_str(name));
}

// What `forward` saves reaches `backward` as if `forward` called it on returning.
static void call_backward(TmFlow *flow, const TmNode *root) {
  TmMeaning backward = sibling(flow, "backward"), setup = sibling(flow, "setup_context");
  TmValue *values[3] = {flow->givens ? flow->givens[0].given : flow->none}, **inputs = NULL;
  const TmNode *nodes[3] = {root, root, root};
  TmNode site = {.kind = TM_OTHER, .size = 1, .span = root->name_span, .parent = root};
  if (flow->function->module->source->language == TM_CPP)
    site.span = flow->frame->result ? flow->frame->result->place.span : root->span;
  TmCall call = {&site, {0}, values, nodes, 1, 1, true, true, NULL};
  TM_EACH(given, flow->givens) {
    if (given->given->kind == TM_VALUE_PARAMETER) arrput(inputs, given->given);
    if (given->stored && given->given->kind == TM_VALUE_FIELD)
      *given->slot = tm_choice(flow, given->stored, given->time, flow->none, 0);
  }
  if (setup.count) {
    values[0] = tm_new_value(flow, TM_VALUE_OBJECT, NULL, NULL);
    values[1] = tm_list(flow, inputs, arrlenu(inputs), NULL);
    values[2] = flow->frame->result ? flow->frame->result : flow->none;
    tm_call_function(flow, setup.functions[0],
                     &(TmCall){&site, {0}, values, nodes, 3, 3, false, false, NULL});
  }
  for (size_t i = 0; i < backward.count; i++) {
    call.has_receiver = false;
    tm_call_function(flow, backward.functions[i], &call);
  }
  arrfree(inputs);
}

// A predicate that returns true or false on several paths says something that we do not follow.
static void note_predicate(TmFlow *flow) {
  TmValue *result = flow->frame->result;
  if (!result || result->kind != TM_VALUE_CHOICE || !result->is_number) return;
  TmValue *tests = NULL;
  for (size_t i = 0; i < arrlenu(flow->givens); i++) {
    TmFacts examined = TM_NOTHING_KNOWN & ~TM_UNEXAMINED;
    if (!flow->givens[i].given->is_tested) continue;
    TmValue *test = tm_test(flow, flow->givens[i].given, examined, examined);
    tests = tests ? tm_new_value(flow, TM_VALUE_AND, tests, test) : test;
  }
  if (tests) flow->frame->result = tests;
}

static bool is_stub(const TmNode *body) {
  TM_EACH_CHILD(statement, body)
    if (statement->kind != TM_THROW && (statement->size > 2 || statement->kind == TM_RETURN))
      return false;
  return true;
}

// A decorator that gives a stub its body passes the arguments to the binding of that name.
static void forward_stub(TmFlow *flow, const TmNode *root) {
  TmNode site = {.kind = TM_OTHER, .size = 1, .span = root->name_span, .parent = root};
  TmCall call = {.node = &site, .name = flow->function->name};
  TM_EACH_CHILD(child, root) {
    if (child->kind != TM_PARAMETER || !child->variable) continue;
    arrput(call.values, flow->variables[child->variable->index]);
    arrput(call.nodes, child);
  }
  call.count = call.positional = arrlenu(call.values);
  TmValue *result = tm_call_bound(flow, TM_BOUND, (TmStr){0}, &call);
  tm_return(flow, result ? result : tm_unknown(flow, TM_DOUBT_SOURCE, tm_place(flow, &site)));
  arrfree(call.values);
  arrfree(call.nodes);
}

static void run_body(TmFlow *flow, const TmNode *root) {
  const TmNode *body = tm_last(root);
  flow->summary.is_stub = flow->is_python && is_stub(body);
  if (flow->summary.is_stub && flow->is_wrapped && !flow->function->owner.len) {
    forward_stub(flow, root);
  } else if (flow->function->kind == TM_UNIT_MACRO && tm_child_count(body) == 1 &&
             body[1].kind == TM_STATEMENT && body[1].size > 1 && body[2].kind != TM_DECLARE &&
             !tm_next(body + 2)) {
    // A macro that is one expression has its value.
    TmValue *value = tm_evaluate(flow, body + 2);
    if (!flow->is_dead) tm_return(flow, value);
  } else {
    tm_run_statement(flow, body);
  }
  if (!flow->is_dead) tm_return(flow, flow->none);
  flow->summary.never_returns = !flow->has_returned && !flow->guards && !flow->is_async &&
                                !flow->summary.is_decorated && !flow->function->owner.len &&
                                flow->work;
  flow->is_dead = false;
  flow->is_over = true;
  note_predicate(flow);
  if (flow->in_forward) call_backward(flow, root);
  for (size_t i = 0; i < arrlenu(flow->closures); i++) {
    TmValue *closure = flow->closures[i];
    bool is_handed_on =
        closure->is_vague && !(closure->number && closure->node[1].kind == TM_DECORATOR);
    if (!closure->number || is_handed_on) tm_run_closure(flow, closure, NULL, 0, true);
  }
  tm_judge_accesses(flow);
  tm_judge_writes(flow);
}

// The function is then as one that could not be read.
static void forget(TmFlow *flow) {
  TM_CLEAR(flow->givens);
  TM_CLEAR(flow->needs);
  TM_CLEAR(flow->accesses);
  TM_CLEAR(flow->sites);
  flow->frame->result = NULL;
  flow->summary.launch = (TmPlace){0};
}

static void free_flow(TmFlow *flow) {
  arrfree(flow->trail);
  arrfree(flow->givens);
  arrfree(flow->needs);
  arrfree(flow->accesses);
  arrfree(flow->writes);
  arrfree(flow->reads);
  arrfree(flow->handed);
  arrfree(flow->sites);
  arrfree(flow->closures);
  arrfree(flow->callees);
  arrfree(flow->mentioned);
  tm_arena_free(&flow->arena);
  if (flow->unit) tm_outline_free(flow->unit->outline);
}

TmSummary *tm_summarise_function(TmSummaries *summaries, const TmFunction *function) {
  enum { EXTRA_STEPS = 20000 };
  TmFrame frame = {0};
  TmFlow flow = {summaries,
                 &summaries->view,
                 function,
                 function->module,
                 tm_function_unit(function),
                 .is_python = function->module->source->language == TM_PYTHON,
                 .summary.asked = tm_module_bit(function->module),
                 .frame = &frame,
                 .first_packed = SIZE_MAX,
                 .now = 1};
  const TmModel *model = flow.unit ? tm_model(flow.unit) : NULL;
  TmFormal *parameters = NULL;
  if (model && model->root) {
    const TmNode *root = frame.node = model->root;
    flow.none = tm_new_value(&flow, TM_VALUE_NONE, NULL, NULL);
    flow.none->facts = TM_ABSENT;
    flow.variables = tm_arena_alloc(&flow.arena, model->variable_count * sizeof *flow.variables);
    flow.steps_left = EXTRA_STEPS + 4 * (size_t)root->size;
    flow.work = 16 * flow.steps_left;
    flow.shares_globals =
        function->kind == TM_UNIT_STATEMENTS && tm_source_has(function->module->source, "global");
    flow.is_async = flow.is_python && tm_unit_has_word(flow.unit, "yield async");
    // Code that did not parse may hold an exit.
    flow.guards = model->errors > 0;
    parameters = read_parameters(&flow, root);
    flow.summary.parameters.at = parameters;
    flow.summary.parameters.count = arrlenu(parameters);
    run_body(&flow, root);
    if (!flow.work) forget(&flow);
  }
  TmSummary *summary = tm_export(&flow);
  arrfree(parameters);
  free_flow(&flow);
  return summary;
}

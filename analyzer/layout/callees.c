// Finds the function that a call means, and runs it on the call's arguments.
#include "analyzer/layout/trace.h"
#include "analyzer/meaning/names.h"

enum {
  DEEPEST_CALL = 8,
  FARTHEST_VARIABLE = 2000,
  MOST_CALLEES = 400,
  LARGEST_CALLEE_TOKENS = 8000,
  LARGEST_HELPER_TOKENS = 150
};

static TmUnit **python_definitions(TmAnalysis *analysis, const TmUnit *unit, const TmNode *callee) {
  const char *full = tm_python_name(analysis, unit, callee);
  if (!full) return NULL;
  TmStr name = tm_str_last_part(tm_str(full), "."), module = tm_python_module_of(tm_str(full));
  if (tm_str_starts(module, "torch") || tm_str_in(module, "numpy math os triton triton.language"))
    return NULL;
  const TmNode *root = callee;
  while (root->kind == TM_MEMBER) root++;
  if (root != callee && !tm_alias_at(unit->outline, root->name, root->span.start)) return NULL;

  return tm_library_definitions(analysis->library, unit->outline, name, module);
}

static bool decorator_packs(TmAnalysis *analysis, const TmUnit *unit, const TmNode *function) {
  TM_EACH_CHILD(decorator, function) {
    if (decorator->kind != TM_DECORATOR) break;
    const TmNode *callee = decorator + 1 + (decorator[1].kind == TM_CALL);
    TmUnit **definitions = python_definitions(analysis, unit, callee);
    if (!definitions && tm_str_hints(callee->name, "contig guard")) return true;
    // It may pack through a helper, such as `_make_contiguous`.
    TM_EACH(definition, definitions)
      if (tm_unit_hints(*definition, "contig")) return true;
  }
  return false;
}

static size_t parameter_count(const TmUnit *unit) {
  const TmToken *open = unit->parameters;
  size_t count = open && open->partner > 1;
  for (const TmToken *token = open + 1; count && token < open + open->partner;
       token = tm_token_skip(token)) {
    const TmToken *close = token->symbol == '<' ? tm_closing_angle(token) : NULL;
    if (close) token = close;
    count += token->symbol == ',';
  }
  return count;
}

// Among overloads, the one with the fewest parameters that can take the arguments.
static TmUnit *choose(TmUnit **candidates, const TmCall *call, TmStr owner, bool is_python) {
  TmUnit *best = NULL;
  TM_EACH(candidate, candidates) {
    TmUnit *unit = *candidate;
    bool is_reachable = tm_str_equal(unit->owner, owner) ||
                        (!is_python && (!unit->owner.len || call->node->scope.len));
    bool fits = is_python || unit->kind == TM_UNIT_MACRO || parameter_count(unit) >= call->count;
    if (unit->parameters && is_reachable && fits &&
        (!best || is_python || parameter_count(unit) < parameter_count(best)))
      best = unit;
  }
  return best;
}

// A kernel is often chosen through a local variable. Its first choice stands for the rest.
static const TmNode *first_choice(const TmNode *callee) {
  const TmNode *declaration = callee->variable ? callee->variable->declaration : NULL;
  if (!declaration || declaration->kind == TM_PARAMETER) return callee;
  const TmNode *value = declaration->kind == TM_DECLARE          ? tm_first(declaration)
                        : declaration->parent->kind == TM_ASSIGN ? tm_next(declaration)
                                                                 : NULL;
  if (value && value->kind == TM_CONDITIONAL) value = tm_child(value, 1);
  return value ? value + (value->kind == TM_UNARY) : callee;
}

static TmUnit *find_callee(TmTrace *t, const TmCall *call) {
  const TmNode *node = call->node, *callee = node + 1;
  TmUnit *unit = t->frame->unit;
  bool is_python = unit->outline->language == TM_PYTHON;
  if (node->flags & TM_LAUNCH) callee = first_choice(callee + is_python);
  if (callee->kind == TM_MEMBER && tm_str_in(callee[1].name, "self cls this"))
    return choose(tm_units_named(unit->outline, node->name), call, unit->owner, true);
  if (is_python)
    return choose(python_definitions(t->analysis, unit, callee), call, (TmStr){0}, true);

  TmStr library = node->scope;
  tm_str_split(&(TmStr){library.at, library.len}, ':', &library);
  bool is_foreign =
      tm_str_in(library, "std thrust cub c10 at torch") && !tm_str_has(node->scope, "native");
  if (callee->kind != TM_NAME || is_foreign ||
      (callee->variable && callee->variable->declaration) || tm_str_starts(node->name, "AT_") ||
      tm_str_starts(node->name, "TORCH_") || tm_str_starts(node->name, "C10_"))
    return NULL;
  return choose(
      tm_library_definitions(t->analysis->library, unit->outline, callee->name, (TmStr){0}), call,
      unit->owner, false);
}

// The position among the call's arguments of what a parameter receives; past them if none, and
// SIZE_MAX if a splat hides it.
static size_t position_for(const TmCall *call, const TmNode *parameter, size_t ordinal) {
  size_t position = 0;
  bool is_hidden = false;
  if (!call->count) return 0;
  TM_EACH_ARGUMENT(argument, call->node) {
    is_hidden |= argument->kind == TM_SPLAT;
    if (argument->kind == TM_KEYWORD ? tm_str_equal(argument->name, parameter->name)
                                     : position == ordinal && !is_hidden)
      return position;
    position++;
  }
  return is_hidden ? SIZE_MAX : position;
}

static TmValue *passed_value(TmTrace *t, const TmCall *call, const TmNode *parameter,
                             size_t ordinal) {
  if (parameter->flags & TM_VARIADIC && ordinal < call->count)
    return tm_items(t, call->arguments + ordinal, call->count - ordinal, parameter);
  size_t position = position_for(call, parameter, ordinal);
  if (position < call->count) return call->arguments[position];
  // A kernel's tuner supplies its constants.
  if (position == call->count && (tm_first(parameter) || t->frame->on_device))
    return tm_first(parameter) ? tm_evaluate(t, parameter + 1) : tm_number(t, 0, parameter);
  return tm_value(t, TM_VALUE_UNKNOWN, NULL, parameter);
}

static TmValue *input_value(TmTrace *t, const TmNode *parameter) {
  const TmUnit *unit = t->frame->unit;
  // A test's arguments come from its own file, and a macro's from code that is not at hand.
  bool is_chosen_by_user =
      !tm_str_starts(unit->name, "test") && unit->kind == TM_UNIT_FUNCTION && !t->is_in_test_module;
  TmValue *input =
      tm_value(t, is_chosen_by_user ? TM_VALUE_INPUT : TM_VALUE_UNKNOWN, NULL, parameter);
  input->is_tensor = tm_str_ends(parameter->type, "Tensor");
  input->is_followed = t->follows_inputs;
  if (tm_first(parameter)) tm_evaluate(t, parameter + 1);
  return input;
}

static void bind_parameters(TmTrace *t, const TmNode *function, const TmCall *call,
                            bool skips_self) {
  bool packs = !tm_str_starts(t->frame->unit->name, "test") &&
               decorator_packs(t->analysis, t->frame->unit, function);
  size_t ordinal = 0;
  TM_EACH_CHILD(child, function) {
    if (child->kind != TM_PARAMETER) {
      if (tm_next(child) && !t->frame->call.node) tm_evaluate(t, child);
      continue;
    }
    bool is_self = skips_self && tm_str_in(child->name, "self cls");
    TmValue *value = !call     ? input_value(t, child)
                     : is_self ? call->object
                               : passed_value(t, call, child, ordinal++);
    if (packs && tm_may_be_tensor(value)) {
      bool is_tensor = value->is_tensor;
      value = tm_value(t, TM_VALUE_PACKED, value, child);
      value->is_tensor = is_tensor;
      value->is_strided = true;
    }
    if (child->variable) tm_set(t, &t->frame->slots[child->variable->index], value);
  }
}

// Runs a body in a new frame. An early `return` ends the callee, not the caller's path.
static TmValue *run_body(TmTrace *t, TmFrame *frame, const TmNode *function, const TmCall *call) {
  TmFrame *outer = t->frame;
  bool was_live = t->live;
  t->frame = frame;
  t->live = true;
  bind_parameters(t, function, call, call && call->object && frame->unit->owner.len);
  TmValue *last = NULL;
  TM_EACH_CHILD(statement, tm_last(function)) {
    TmValue *value = tm_run_node(t, statement);
    if (value) last = value;
  }
  if (frame->unit->kind == TM_UNIT_MACRO && !frame->result) frame->result = last;
  t->frame = outer;
  t->live = was_live;
  return frame->result ? frame->result
                       : tm_value(t, TM_VALUE_UNKNOWN, NULL, call ? call->node : function);
}

static TmFrame *new_frame(TmTrace *t, const TmFrame *model) {
  TmFrame *frame = tm_arena_copy(&t->arena, model, sizeof *model);
  frame->result = NULL;
  frame->caller = t->frame;
  frame->depth = t->frame->depth + 1;
  return frame;
}

TmValue *tm_enter_closure(TmTrace *t, TmValue *closure, const TmCall *call) {
  // A first visit is always made, so that every allocation is seen.
  if (closure->is_written || (call && closure->last_read && t->callees++ >= MOST_CALLEES))
    return NULL;
  TmFrame *frame = new_frame(t, closure->frame);
  frame->group = t->frame->group;
  if (!call) frame->caller = NULL, frame->depth = 0;
  closure->last_read = call ? ++t->now.time : closure->last_read;
  closure->is_written = true; // against recursion
  TmValue *result = run_body(t, frame, closure->place.node, call);
  closure->is_written = false;
  return result;
}

// A macro's other names are those of the code that uses it.
static void share_variables(const TmFrame *user, TmFrame *macro, const TmNode *call) {
  TM_EACH_NODE(name, macro->unit->model->root) {
    if (!name->variable || name->variable->declaration || name != name->variable->first_use)
      continue;
    const TmNode *node = call, *root = user->unit->model->root;
    while (node > root && call - node < FARTHEST_VARIABLE &&
           !(node->variable && tm_str_equal(node->name, name->name)))
      node--;
    if (node->variable && tm_str_equal(node->name, name->name))
      macro->slots[name->variable->index] = user->slots[node->variable->index];
  }
}

// Macros and references can rebind the caller's variables.
static void write_back(TmTrace *t, const TmFrame *frame, const TmCall *call) {
  const TmNode *argument = tm_next(call->node + 1);
  TM_EACH_CHILD(parameter, frame->unit->model->root) {
    if (!argument || parameter->kind != TM_PARAMETER) break;
    bool is_shared = frame->unit->kind == TM_UNIT_MACRO || parameter->flags & TM_REFERENCE;
    if (is_shared && parameter->variable && parameter->variable->bindings > 1 && argument->variable)
      tm_bind(t, argument, frame->slots[parameter->variable->index]);
    argument = tm_next(argument);
  }
}

TmValue *tm_enter_callee(TmTrace *t, const TmCall *call, uint32_t group) {
  if (t->frame->depth >= DEEPEST_CALL || t->callees++ >= MOST_CALLEES) return NULL;
  TmUnit *unit = find_callee(t, call);
  for (const TmFrame *frame = t->frame; frame && unit; frame = frame->caller)
    if (frame->unit->first == unit->first) return NULL;
  if (!unit ||
      unit->end - unit->first >
          (t->follows_inputs ? LARGEST_HELPER_TOKENS : LARGEST_CALLEE_TOKENS) ||
      !tm_model(unit)->root)
    return NULL;
  // A dispatch macro's lambda is run by the caller.
  for (size_t i = 0; unit->kind == TM_UNIT_MACRO && i < call->count; i++)
    if (call->arguments[i]->kind == TM_VALUE_CLOSURE) return NULL;

  TmFrame *frame = new_frame(t, t->frame);
  frame->unit = unit;
  frame->slots = tm_arena_alloc(&t->arena, unit->model->variable_count * sizeof(TmValue *));
  frame->group = group;
  frame->on_device |= call->node->flags & TM_LAUNCH || tm_unit_is_device_code(unit);
  frame->in_callee |= unit->kind != TM_UNIT_MACRO;
  if (!frame->call.node) frame->call = (TmPlace){t->frame->unit, call->node};
  if (unit->kind == TM_UNIT_MACRO) share_variables(t->frame, frame, call->node);
  TmValue *result = run_body(t, frame, unit->model->root, call);
  write_back(t, frame, call);
  return result;
}

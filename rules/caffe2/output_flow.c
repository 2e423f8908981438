#include "rules/caffe2/output_flow.h"

#include "rules/caffe2/operator.h"

// The states that the output can be in at a point: a bit each, and one for "resized by resize i".
typedef uint64_t States;
enum { FETCHED = 1, ALLOCATED = 2, FIRST_RESIZED = 4 };
static const States RESIZED = ~(States)(FETCHED | ALLOCATED);

// A node that runs while the output is resized but not allocated. It is judged once T is known.
typedef struct {
  const TmNode *node;
  States states;
} Interim;

typedef struct {
  TmLint *lint;
  TmOutputFlow *flow;
  const TmNode *scope;
  States jumped; // by a `break` or `continue` that stays in the scope
  Interim *interim;
} Walk;

const TmNode *tm_statement_of(const TmNode *node) {
  while (node->parent && node->parent->kind != TM_BLOCK) node = node->parent;
  return node;
}

static const TmNode *without_star(const TmNode *node) {
  return node + (node->kind == TM_UNARY && tm_str_is(node->name, "*"));
}

bool tm_find_output(const TmUnit *unit, const TmNode *resize, TmOutputFlow *flow) {
  const TmNode *object = tm_receiver(resize);
  if (!object) return false;
  object = without_star(object);
  *flow = (TmOutputFlow){.output = object, .variable = object->variable};
  if (object->variable) {
    const TmNode *declaration = object->variable->declaration;
    flow->binding = declaration && declaration->kind == TM_DECLARE && declaration->size > 1
                        ? declaration
                        : NULL;
    for (const TmNode *use = object->variable->first_use; use && use < object; use = use->next_use)
      if (use->parent->kind == TM_ASSIGN && use == use->parent + 1) flow->binding = use->parent;
    if (!flow->binding) return false;
    flow->output = without_star(tm_last(flow->binding));
  }
  return tm_is_plain_output(unit, flow->output);
}

static void withhold(Walk *walk, TmGrade grade, const char *reason) {
  tm_withhold(&walk->flow->verdict, grade, reason);
}

static bool refers_to_output(const Walk *walk, const TmNode *node) {
  const TmOutputFlow *flow = walk->flow;
  if (node->kind == TM_NAME) return node->variable && node->variable == flow->variable;
  return tm_is_call(node, "Output") && tm_argument(node, 0) &&
         tm_same_expression(tm_argument(node, 0), tm_argument(flow->output, 0));
}

// The resize that is the whole of a statement, or NULL.
static const TmNode *resize_in(const Walk *walk, const TmNode *statement) {
  const TmNode *call = statement && statement->kind == TM_STATEMENT ? tm_first(statement) : NULL;
  bool is_resize = tm_is_call(call, "Resize ResizeLike") && !tm_next(call) && tm_receiver(call);
  return is_resize && refers_to_output(walk, without_star(tm_receiver(call))) ? call : NULL;
}

// `if (Y != &X) Y->ResizeLike(X);`: returns the resize, or NULL.
static const TmNode *guarded_resize(const Walk *walk, const TmNode *branch) {
  const TmNode *test = branch + 1, *body = tm_next(test);
  if (test->kind != TM_BINARY || !tm_str_is(test->name, "!=") || tm_next(body) ||
      tm_child_count(body) != 1)
    return NULL;
  const TmNode *resize = resize_in(walk, body + 1), *left = test + 1, *right = tm_next(left);
  if (!tm_is_call(resize, "ResizeLike") || tm_argument_count(resize) != 1) return NULL;
  const TmNode *model = tm_argument(resize, 0), *address = refers_to_output(walk, left)    ? right
                                                           : refers_to_output(walk, right) ? left
                                                                                           : NULL;
  if (!address) return NULL;
  bool is_taken = address->kind == TM_UNARY && tm_str_is(address->name, "&");
  return (is_taken ? tm_same_expression(address + 1, model)
                   : model != without_star(model) && tm_same_expression(address, model + 1))
             ? resize
             : NULL;
}

static void allocate(Walk *walk, const TmNode *call, States states) {
  for (size_t i = 0; i < walk->flow->count; i++) {
    TmResize *resize = &walk->flow->resizes[i];
    if (!(states & (States)FIRST_RESIZED << i)) continue;
    if (!resize->allocation)
      resize->allocation = call;
    else if (!tm_str_equal(resize->allocation->type, call->type) ||
             !tm_str_equal(resize->allocation->name, call->name))
      withhold(
          walk, TM_FIX_UNSAFE,
          "branches ask for different types, and retyping the output first can lose its contents");
  }
}

static bool always_runs(const TmNode *node, const TmNode *expression) {
  for (; node != expression; node = node->parent) {
    const TmNode *parent = node->parent;
    bool is_lazy = parent->kind == TM_CONDITIONAL ||
                   (parent->kind == TM_BINARY && tm_str_in(parent->name, "&& ||"));
    // A check's message, and all of a debug check, may not be evaluated.
    bool is_optional = parent->kind == TM_CALL && (tm_str_starts(parent->name, "DCHECK") ||
                                                   tm_str_in(parent->name, "assert VLOG"));
    if (parent->kind == TM_FUNCTION || is_optional || (is_lazy && node != parent + 1)) return false;
  }
  return true;
}

// Returns whether the use allocates the output for certain.
static bool judge_use(Walk *walk, const TmNode *use, const TmNode *expression, States states) {
  const TmNode *method = tm_method_on(use);
  bool is_compared = use->parent->kind == TM_BINARY && tm_str_in(use->parent->name, "== !=");
  if (states & FETCHED) {
    walk->flow->is_used_early = true;
    withhold(walk, TM_FIX_UNSAFE,
             "the output is used before it is resized, or on a path that does not resize it");
  }
  if (tm_is_call(method, "mutable_data raw_mutable_data")) {
    allocate(walk, method, states);
    return always_runs(method, expression);
  }
  if (states & RESIZED && !is_compared && !tm_is_shape_query(method) &&
      !(tm_is_call(use->parent, "CAFFE_ENFORCE_NE CAFFE_ENFORCE_EQ")))
    withhold(walk, TM_FIX_UNSAFE, "the output is used before `mutable_data` gives it a type");
  return false;
}

static void leave(Walk *walk, States states) {
  if (states & FETCHED)
    withhold(walk, TM_FIX_UNSAFE,
             "some path does not reach the resize, and its blob would no longer hold a tensor");
  if (states & RESIZED)
    withhold(
        walk, TM_FIX_UNSAFE,
        "some path does not reach `mutable_data`, and its output would now be typed and allocated");
}

static States walk_expression(Walk *walk, const TmNode *expression, States states) {
  bool allocates = false, throws = false;
  TM_EACH_NODE(node, expression) {
    if (refers_to_output(walk, node))
      allocates |= judge_use(walk, node, expression, states);
    else if (states & RESIZED && (node->kind == TM_NAME || node->kind == TM_CALL))
      arrput(walk->interim, ((Interim){node, states}));
    if (node->kind == TM_CALL && tm_str_is_capitals(node->name) && tm_str_has(node->name, "RETURN"))
      leave(walk, states);
    throws |= (tm_is_call(node, "CAFFE_THROW") ||
               (tm_is_call(node, "LOG") && tm_str_is(tm_last(node)->name, "FATAL"))) &&
              always_runs(node, expression);
  }
  return throws ? 0 : allocates ? (states & ~RESIZED) | ALLOCATED : states;
}

static States walk_resize(Walk *walk, const TmNode *statement, const TmNode *call, States states) {
  TmOutputFlow *flow = walk->flow;
  TM_EACH_ARGUMENT(argument, call) walk_expression(walk, argument, states);
  if (states & RESIZED)
    withhold(walk, TM_FIX_NONE, "the output is resized again before `mutable_data`");
  if (!(states & FETCHED)) return states;
  const TmNode *loop = tm_enclosing(statement, TM_LOOP);
  if (states != FETCHED || (loop && loop > flow->output))
    withhold(walk, TM_FIX_UNSAFE, "the output may have been resized already");
  if (flow->count == TM_MOST_RESIZES) {
    withhold(walk, TM_FIX_NONE, "the output is resized in too many places");
    return states;
  }
  flow->resizes[flow->count] = (TmResize){call, statement, NULL};
  return (States)FIRST_RESIZED << flow->count++;
}

static States walk_statement(Walk *walk, const TmNode *node, States states);

// A loop, `switch` or `try`, any part of which may be skipped.
static States walk_optional_parts(Walk *walk, const TmNode *node, States states) {
  States outer_jumps = walk->jumped,
         all = states = node->flags & TM_TRY ? states : walk_statement(walk, node + 1, states),
         previous = 0;
  walk->jumped = 0;
  bool has_default = false;
  for (const TmNode *part = node->flags & TM_TRY ? node + 1 : tm_next(node + 1); part;
       part = tm_next(part)) {
    has_default |= tm_str_starts(tm_node_text(walk->lint->unit, part), "default");
    previous = walk_statement(walk, part, states | previous);
    all |= previous;
  }
  all = (has_default ? previous : all) | walk->jumped;
  walk->jumped = outer_jumps | (node->kind == TM_LOOP ? 0 : walk->jumped);
  return all;
}

static States walk_jump(Walk *walk, const TmNode *jump, States states) {
  const TmNode *target = jump->parent;
  while (
      target && target->kind != TM_LOOP &&
      !(target->kind == TM_BRANCHES && !(target->flags & TM_TRY) && tm_str_is(jump->name, "break")))
    target = target->parent;
  if (tm_str_is(jump->name, "goto"))
    withhold(walk, TM_FIX_NONE, "a `goto` leaves before `mutable_data`");
  if (target && target > walk->scope)
    walk->jumped |= states;
  else
    leave(walk, states);
  return 0;
}

static States walk_statement(Walk *walk, const TmNode *node, States states) {
  const TmNode *resize = node->kind == TM_IF ? guarded_resize(walk, node) : resize_in(walk, node);
  if (resize) return walk_resize(walk, node, resize, states);
  switch (node->kind) {
  case TM_BLOCK:
    TM_EACH_CHILD(child, node) states = walk_statement(walk, child, states);
    return states;
  case TM_IF: {
    states = walk_expression(walk, node + 1, states);
    const TmNode *then = tm_next(node + 1), *otherwise = tm_next(then);
    States after_then = walk_statement(walk, then, states);
    return after_then | (otherwise ? walk_statement(walk, otherwise, states) : states);
  }
  case TM_LOOP:
  case TM_BRANCHES: return walk_optional_parts(walk, node, states);
  case TM_JUMP: return walk_jump(walk, node, states);
  case TM_RETURN: leave(walk, walk_expression(walk, node, states)); return 0;
  // The operator fails on a throw, and nobody reads its outputs.
  case TM_THROW: walk_expression(walk, node, states); return 0;
  default: return walk_expression(walk, node, states);
  }
}

// For a resize that no allocation follows within the scope.
static const TmNode *later_allocation(const TmOutputFlow *flow, const TmNode *resize) {
  for (const TmNode *use = flow->variable ? flow->variable->first_use : NULL; use;
       use = use->next_use)
    if (use > resize && tm_is_call(tm_method_on(use), "mutable_data")) return tm_method_on(use);
  return NULL;
}

void tm_follow_output(TmLint *lint, TmOutputFlow *flow) {
  const TmNode *first = tm_statement_of(flow->output);
  Walk walk = {lint, flow, first->parent, 0, NULL};
  States states = FETCHED;
  for (const TmNode *node = flow->binding ? tm_next(first) : first;
       node && states & ~(States)ALLOCATED; node = tm_next(node))
    states = walk_statement(&walk, node, states);
  leave(&walk, states);
  for (size_t i = 0; i < flow->count; i++) {
    TmResize *resize = &flow->resizes[i];
    if (!resize->allocation) resize->allocation = later_allocation(flow, resize->call);
    TM_EACH(interim, walk.interim) {
      bool is_open = resize->allocation && !flow->verdict.grade &&
                     interim->states & (States)FIRST_RESIZED << i;
      const char *reason = is_open ? tm_input_hazard(lint, flow, resize, interim->node) : NULL;
      if (reason) withhold(&walk, TM_FIX_UNSAFE, reason);
    }
  }
  arrfree(walk.interim);
}

// Applies a callee's summary at a call: its values are rebuilt on the caller's arguments.
#include "analyzer/flow/flow.h"

typedef struct {
  TmFlow *flow;
  const TmFunction *function;
  const TmSummary *summary;
  const TmCall *call;
  TmValue **arguments;          // by parameter
  const TmNode **nodes;         // likewise; NULL where none is given
  TmValue **copies, **pointers; // by the summary's values
  bool is_launched;             // from Python
  bool is_on_lone_result;       // what is being rebuilt is the result, and that is one tensor
} Instance;

const TmSummary *tm_ask(TmFlow *flow, const TmFunction *function) {
  const TmSummary *summary = tm_summary(flow->summaries, function);
  flow->summary.asked |= summary->asked;
  return summary;
}

static bool stands_for_several(const TmCall *call, size_t i) {
  const TmValue *value = call->values[i];
  return call->nodes[i]->kind == TM_SPLAT &&
         (value->kind == TM_VALUE_SIZE || value->kind == TM_VALUE_STRIDE) &&
         value->number >= TM_ALL_DIMENSIONS;
}

// How many parameters each `*x.stride()` of unknown rank fills, or 0 if that does not show.
static size_t splat_length(const Instance *in, size_t first) {
  const TmCall *call = in->call;
  size_t splats = 0, open = 0;
  for (size_t i = first; i < call->positional; i++) splats += stands_for_several(call, i);
  for (; open < in->summary->parameters.count && !in->arguments[open]; open++) {
    const TmFormal *parameter = &in->summary->parameters.at[open];
    if (parameter->has_default || parameter->is_variadic) break;
  }
  size_t plain = call->positional - first - splats;
  if (!splats || call->is_open) return 0;
  // A tuner may fill in the last constants.
  for (; open > plain; open--) {
    if ((open - plain) % splats == 0 && (open - plain) / splats <= TM_MOST_RANK &&
        (!in->summary->parameters.at[open - 1].is_constant ||
         call->positional == first + splats + plain) &&
        !(in->summary->parameters.at[open - 1].is_constant &&
          stands_for_several(call, call->positional - 1)))
      return (open - plain) / splats;
    if (!in->summary->parameters.at[open - 1].is_constant) break;
  }
  return 0;
}

static void bind_keywords(Instance *in) {
  const TmCall *call = in->call;
  for (size_t position = 0; position < in->summary->parameters.count; position++) {
    TmStr name = in->summary->parameters.at[position].name;
    for (size_t i = call->positional; i < call->count; i++) {
      if (!tm_str_equal(call->nodes[i]->parent->name, name)) continue;
      in->arguments[position] = call->values[i];
      in->nodes[position] = call->nodes[i];
    }
    for (const TmField *field = call->keywords ? call->keywords->fields : NULL; field;
         field = field->next)
      if (tm_str_equal(field->name, name)) in->arguments[position] = field->value;
  }
}

// Keywords that name no parameter go to `**rest`. Or else a binding has given the parameters other
// names, and its callers are taken to keep their order.
static void bind_other_keywords(Instance *in, size_t position) {
  const TmCall *call = in->call;
  size_t count = in->summary->parameters.count;
  bool is_renamed = in->function->module->source->language == TM_CPP;
  if (!count || (!is_renamed && !in->summary->parameters.at[count - 1].takes_keywords)) return;
  TmValue **rest = NULL;
  for (size_t i = call->positional; i < call->count; i++) {
    bool is_bound = false;
    for (size_t k = 0; k < count; k++) is_bound |= in->nodes[k] == call->nodes[i];
    while (position < count && in->arguments[position]) position++;
    if (!is_bound && !is_renamed) arrput(rest, call->values[i]);
    if (is_bound || !is_renamed || position == count) continue;
    in->arguments[position] = call->values[i];
    in->nodes[position] = call->nodes[i];
  }
  if (rest && !call->is_open)
    in->arguments[count - 1] = tm_list(in->flow, rest, arrlenu(rest), NULL);
  arrfree(rest);
}

static void bind_arguments(Instance *in) {
  TmFlow *flow = in->flow;
  const TmCall *call = in->call;
  const TmSummary *summary = in->summary;
  size_t first = call->has_receiver && !summary->has_self, position = in->function->takes_object,
         count = summary->parameters.count;
  bind_keywords(in);
  size_t length = splat_length(in, first);
  bool is_open = call->is_open;
  for (size_t i = first; i < call->positional && position < count; i++) {
    TmValue *value = call->values[i];
    if (summary->parameters.at[position].is_variadic) {
      in->arguments[position] = tm_list(flow, call->values + i, call->positional - i, NULL);
      break;
    }
    if (!stands_for_several(call, i)) {
      in->nodes[position] = call->nodes[i];
      in->arguments[position++] = value;
      continue;
    }
    for (size_t k = 0; k < length && position < count; k++)
      in->arguments[position++] =
          tm_about(flow, value->kind, value->a, TM_SOME_DIMENSION, value->place);
    if (length) continue;
    is_open = true;
    tm_escape(flow, call->values + i, call->positional - i, tm_place(flow, call->node));
    break;
  }
  if (call->count > call->positional) bind_other_keywords(in, position);
  for (position = 0; position < count; position++)
    if (!in->arguments[position])
      in->arguments[position] =
          is_open ? tm_unknown(flow, TM_DOUBT_SOURCE, tm_place(flow, call->node))
                  : tm_new_value(flow,
                                 summary->parameters.at[position].is_constant ? TM_VALUE_CONSTANT
                                                                              : TM_VALUE_NONE,
                                 NULL, NULL);
}

static const TmValue *given_root(const TmValue *value) {
  while (value && value->kind != TM_VALUE_PARAMETER && value->kind != TM_VALUE_FREE)
    value = value->a;
  return value;
}

// Whether the caller hands over a list or a struct that holds the tensor.
static bool is_inside_argument(const TmValue *value) {
  while (value && !tm_is_given(value)) value = value->a;
  return value && (value->kind == TM_VALUE_FIELD || value->kind == TM_VALUE_ELEMENT);
}

// Where the caller hands over what a value of the summary comes from.
static TmPlace site_of(const Instance *in, const TmValue *exported, TmStr *name) {
  const TmValue *root = given_root(exported);
  const TmNode *node = root && root->kind == TM_VALUE_PARAMETER ? in->nodes[root->number] : NULL;
  *name = root && !node ? root->name : (TmStr){0};
  return node ? tm_whole_place(in->flow, node) : tm_place(in->flow, in->call->node);
}

static TmValue *transplant(Instance *in, const TmValue *exported);

static bool tests_presence(TmValue *value, TmValue *tensor) {
  while (value->kind == TM_VALUE_NOT) value = tm_plain(value->a);
  return value->kind == TM_VALUE_TEST && value->otherwise == TM_ABSENT &&
         tm_plain(value->a) == tm_plain(tensor);
}

// `x if weight is None else weight` passes `x` only so that the kernel gets some pointer. That
// shows in `x` being passed again, or in a flag that says whether there is a weight.
static TmValue *without_placeholder(const Instance *in, TmValue *value) {
  TmValue *choice = tm_plain(value);
  for (size_t i = 0; choice->kind == TM_VALUE_CHOICE && !choice->is_loop && i < in->call->count;
       i++) {
    TmValue *other = tm_plain(in->call->values[i]);
    int kept = other == tm_plain(choice->a) || tests_presence(other, choice->b);
    if (kept || other == tm_plain(choice->b) || tests_presence(other, choice->a)) {
      return tm_choice(in->flow, kept ? choice->b : choice->a, choice->times[kept], in->flow->none,
                       0);
    }
  }
  return value;
}

// A launch from Python gives each tensor as its first element's address.
static TmValue *as_pointer(Instance *in, const TmValue *exported) {
  TmValue **pointer = &in->pointers[exported->born], *value = transplant(in, exported);
  if (*pointer) return *pointer;
  if (!tm_may_be_tensor(value) || tm_has_pointer(in->flow, value)) return *pointer = value;
  TmStr name;
  *pointer = tm_pointer_to(in->flow, without_placeholder(in, value), site_of(in, exported, &name));
  (*pointer)->name = name;
  (*pointer)->is_buried = is_inside_argument(exported);
  return *pointer;
}

static TmValue *transplant_terms(Instance *in, const TmValue *exported, bool is_launched) {
  TmRoomForTerms sum, product[2];
  sum.terms.count = 0;
  uint32_t hash = exported->hash;
  for (const TmTerm *term = exported->terms->at;
       term < exported->terms->at + exported->terms->count; term++) {
    TmTerms *so_far = &product[0].terms, *next = &product[1].terms;
    so_far->count = 1;
    so_far->at[0] = *term;
    so_far->at[0].count = 0;
    if (!term->count) {
      *next = (TmTerms){1};
      next->at[0] = (TmTerm){.is_first = true};
      tm_multiply_terms(&sum.terms, so_far, next);
    }
    for (int i = 0; i < term->count; i++) {
      bool is_base = tm_base_of(term) && term->is_first;
      TmValue *factor = is_base && is_launched && tm_is_given(term->factors[i])
                            ? as_pointer(in, term->factors[i])
                            : transplant(in, term->factors[i]);
      if (tm_base_of(term)) hash += factor->hash;
      TmTerms *into = i + 1 == term->count ? &sum.terms : next;
      if (into == next) next->count = 0;
      tm_multiply_terms(into, so_far, tm_terms(in->flow, factor));
      next = so_far;
      so_far = into;
    }
  }
  return tm_sum_of_terms(in->flow, &sum.terms, hash);
}

static TmValue *transplant_given(Instance *in, const TmValue *exported) {
  TmFlow *flow = in->flow;
  TmPlace place = tm_place(flow, in->call->node);
  if (exported->kind == TM_VALUE_PARAMETER) return in->arguments[exported->number];
  if (exported->kind == TM_VALUE_FREE) {
    TmValue **slot = tm_slot_named(flow, in->call->node, exported->name);
    if (slot && *slot) return *slot;
    if (flow->function->kind != TM_UNIT_MACRO)
      return tm_new_value(flow, TM_VALUE_CONSTANT, NULL, NULL);
    TmValue *free_name = tm_field(flow, flow->self, exported->name, place);
    if (free_name->kind == TM_VALUE_FIELD) free_name->kind = TM_VALUE_FREE, free_name->a = NULL;
    return free_name;
  }
  TmValue *holder = transplant(in, exported->a);
  if (exported->kind == TM_VALUE_ELEMENT) {
    if (tm_has_pointer(flow, holder) && tm_plain(holder)->kind != TM_VALUE_LIST)
      return tm_index(flow, tm_str("loaded"));
    // One of a tensor's rows, or of several tensors.
    if (tm_plain(holder)->kind == TM_VALUE_DERIVED || tm_plain(holder)->kind == TM_VALUE_FRESH)
      return tm_derive(flow, holder, TM_PICKS_FIRST, TM_ROLE_VIEW, place);
    return tm_element(flow, holder, exported->number, place);
  }
  return tm_field(flow, holder, exported->name, place);
}

static TmValue *transplant_node(Instance *in, const TmValue *exported) {
  TmFlow *flow = in->flow;
  TmValue *a = exported->a ? transplant(in, exported->a) : NULL,
          *b = exported->b ? transplant(in, exported->b) : NULL;
  if (exported->kind == TM_VALUE_CHOICE) return tm_either(flow, a, b);
  if (a && a->kind == TM_VALUE_NONE && exported->kind != TM_VALUE_TEST &&
      exported->kind != TM_VALUE_LIST)
    return a;
  TmValue *value = tm_new_value(flow, exported->kind, a, b), fresh = *value;
  *value = *exported;
  value->a = fresh.a;
  value->b = fresh.b;
  value->depth = fresh.depth;
  value->born = flow->now;
  value->fields = NULL;
  if (value->kind == TM_VALUE_DERIVED && !value->hides_kind)
    value->facts &= a->facts | ~TM_MAY_BE_SPARSE;
  if (value->kind == TM_VALUE_DERIVED && value->role >= TM_ROLE_CONVERTED)
    value->is_split |= tm_plain(a)->is_split;
  if (value->kind == TM_VALUE_DERIVED && value->role == TM_ROLE_SAME) {
    if (!tm_may_be_tensor(a)) return a;
    value->shape = a->shape;
    value->is_tensor |= a->is_tensor;
  }
  if (value->kind == TM_VALUE_POINTER || value->kind == TM_VALUE_STRIDE ||
      value->kind == TM_VALUE_TEST) {
    value->place = site_of(in, exported, &value->name);
    value->is_buried = is_inside_argument(exported);
  }
  if (value->kind == TM_VALUE_STRIDE) tm_memory_of(a)->strides_read = true;
  flow->has_pointers |= value->kind == TM_VALUE_POINTER;
  // A helper's allocation can only be mended for this caller here.
  if (tm_is_allocation(value)) {
    value->place = tm_place(flow, in->call->node);
    value->is_buried = !in->is_on_lone_result;
    if (value->effect == TM_KEEPS_ORDER && tm_moves(tm_plain(a)->effect)) value->shape = a->shape;
  }
  if (value->kind == TM_VALUE_LIST) {
    value->items = tm_arena_reserve(&flow->arena, value->number * sizeof *value->items);
    for (int i = 0; i < value->number; i++) value->items[i] = transplant(in, exported->items[i]);
    value = tm_list(flow, value->items, value->number, a);
  }
  for (const TmField *field = exported->fields; field; field = field->next)
    tm_set_field(flow, value, field->name, transplant(in, field->value));
  return value;
}

// The callee took its parameters for numbers. On tensors, its arithmetic is elementwise.
static TmValue *transplant_arithmetic(Instance *in, const TmValue *exported) {
  TmValue *first = NULL, *second = NULL;
  for (const TmTerm *term = exported->terms->at;
       term < exported->terms->at + exported->terms->count; term++) {
    for (int i = 0; i < term->count; i++) {
      TmValue *factor = transplant(in, term->factors[i]);
      if (factor->is_tensor && factor != first) *(first ? &second : &first) = factor;
    }
  }
  if (!first) return transplant_terms(in, exported, false);
  TmValue *result = tm_new_value(in->flow, TM_VALUE_MIX, first, second);
  result->facts = TM_NOTHING_KNOWN; // it has operands that the sum leaves out
  result->place = exported->place;
  return result;
}

static TmValue *transplant(Instance *in, const TmValue *exported) {
  TmValue **copy = &in->copies[exported->born];
  if (!*copy)
    *copy = tm_is_given(exported)              ? transplant_given(in, exported)
            : exported->kind == TM_VALUE_TERMS ? transplant_arithmetic(in, exported)
                                               : transplant_node(in, exported);
  return *copy;
}

static void apply_accesses(Instance *in) {
  TmFlow *flow = in->flow;
  uint32_t group = ++flow->groups;
  // A kernel that is told a tensor's layout has a path for each.
  for (size_t i = 0; i < in->call->count && in->summary->accesses.count; i++)
    tm_examine_tested(flow, in->call->values[i]);
  TM_EACH_IN(exported, in->summary->accesses) {
    TmAccess access = *exported;
    const TmTerms *terms = exported->address->terms;
    TmValue *whole = exported->beside && terms->count == 1 && tm_base_of(terms->at)
                         ? tm_plain(transplant(in, terms->at[0].factors[0]))
                         : NULL;
    if (whole && (whole->kind == TM_VALUE_OBJECT || whole->kind == TM_VALUE_LIST)) {
      TmValue *beside = transplant(in, exported->beside);
      tm_escape(flow, (TmValue *[]){whole, beside}, 2, exported->place);
      continue;
    }
    access.address = transplant_terms(in, exported->address, in->is_launched);
    access.beside = exported->beside ? transplant(in, exported->beside) : NULL;
    tm_access(flow, access, group, tm_place(flow, in->call->node));
  }
}

// The callee may take a tensor and its strides apart.
static bool passes_strides(const Instance *in, TmValue *tensor) {
  for (size_t i = 0; i < in->call->count && tm_memory_of(tensor)->strides_read; i++)
    if (tm_has_strides_of(in->flow, in->call->values[i], tensor)) return true;
  return false;
}

static void apply_demands(Instance *in) {
  TM_EACH_IN(demand, in->summary->demands) {
    TmNeed need = {transplant(in, demand->tensor),
                   demand->partner ? transplant(in, demand->partner) : NULL,
                   demand->bad,
                   demand->bad_if_same,
                   .use = demand->use,
                   .call = tm_place(in->flow, in->call->node),
                   .callee = in->function,
                   .demand = demand};
    if (need.tensor->kind == TM_VALUE_NONE || (need.partner && need.partner->kind == TM_VALUE_NONE))
      continue;
    if (demand->use.kind <= TM_USE_LENT) tm_note_addressed(in->flow, need.tensor);
    need.site = site_of(in, demand->tensor, &need.name);
    need.is_buried = is_inside_argument(demand->tensor);
    if (tm_accessed(need.tensor) != need.tensor) {
      need.site = need.tensor->place;
      need.tensor = need.tensor->a;
    }
    need.belongs_to_caller =
        !demand->claimed_in && !in->flow->has_tensors && demand->use.kind == TM_USE_SOME_STRIDES;
    if (demand->use.suits_matrices && tm_known_rank(tm_facts(need.tensor)) == 2) continue;
    if (demand->use.kind == TM_USE_VIEW)
      need.bad = tm_unviewable(need.tensor, demand->use.joints, need.bad);
    TmKinship kinship =
        need.partner ? tm_kinship(need.tensor, need.partner) : TM_OTHER_STRIDES_APPLY;
    if (kinship) need.bad &= kinship == TM_SAME_STRIDES ? need.bad_if_same : TM_NOT_DENSE;
    if (kinship) need.partner = NULL;
    need.is_doubtful = demand->use.kind <= TM_USE_SOME_STRIDES && passes_strides(in, need.tensor);
    if (need.bad) tm_need(in->flow, need);
  }
}

static void store(Instance *in, const TmValue *given, TmValue *value) {
  TmFlow *flow = in->flow;
  const TmNode *node = given->kind == TM_VALUE_PARAMETER ? in->nodes[given->number] : NULL;
  TmValue **slot =
      given->kind == TM_VALUE_FREE ? tm_slot_named(flow, in->call->node, given->name) : NULL;
  if (given->kind == TM_VALUE_FIELD)
    tm_set_field(flow, transplant(in, given->a), given->name, value);
  else if (slot)
    tm_set(flow, slot, tm_weaken(flow, value));
  else if (node && (node->kind == TM_NAME || node->kind == TM_MEMBER))
    tm_assign(flow, node, tm_weaken(flow, value));
}

static void apply_outcomes(Instance *in) {
  TmFlow *flow = in->flow;
  TmPlace place = tm_place(flow, in->call->node);
  // The stores happen together, after every read.
  TM_EACH_IN(outcome, in->summary->outcomes)
    if (outcome->stored) transplant(in, outcome->stored);
  TM_EACH_IN(outcome, in->summary->outcomes) {
    TmValue *value = transplant(in, outcome->given);
    TmFacts facts = outcome->facts;
    if (!(facts & TM_MAY_BE_FALSE) != !(facts & TM_MAY_BE_TRUE) && tm_is_condition(tm_plain(value)))
      tm_require(flow, value, facts & TM_MAY_BE_TRUE, place);
    else if (facts != TM_NOTHING_KNOWN)
      tm_learn(flow, value, facts);
    const TmValue *given = outcome->given;
    const TmValue *list = given->kind == TM_VALUE_ELEMENT && given->number == TM_ANY_ELEMENT
                              ? tm_plain(transplant(in, given->a))
                              : flow->none;
    for (int i = 0; list->kind == TM_VALUE_LIST && i < list->number; i++)
      tm_learn(flow, list->items[i], facts | ~(TM_ANY_LAYOUT | TM_UNEXAMINED));
    if (outcome->is_written) tm_write(flow, value, place);
    if (outcome->stored) store(in, outcome->given, transplant(in, outcome->stored));
  }
}

static bool is_lone_tensor(const TmValue *value, int depth) {
  if (value->kind == TM_VALUE_CHOICE)
    return depth && is_lone_tensor(value->a, depth - 1) &&
           (!value->b || is_lone_tensor(value->b, depth - 1));
  return value->kind == TM_VALUE_DERIVED && value->role == TM_ROLE_SAME
             ? is_lone_tensor(value->a, depth)
             : tm_may_be_tensor(value);
}

static TmValue *transplant_result(Instance *in) {
  enum { DEEPEST_CHOICE = 6 };
  const TmValue *exported = in->summary->result;
  if (!exported) return tm_unknown(in->flow, TM_DOUBT_SOURCE, tm_place(in->flow, in->call->node));
  in->is_on_lone_result = is_lone_tensor(exported, DEEPEST_CHOICE);
  TmValue *result = transplant(in, exported);
  in->is_on_lone_result = false;
  return result;
}

TmValue *tm_call_function(TmFlow *flow, const TmFunction *function, const TmCall *call) {
  const TmSummary *summary = tm_ask(flow, function);
  arrput(flow->callees, function);
  flow->summary.packs |= summary->packs;
  tm_note_callee_launch(flow, function, summary, call->node);
  flow->summary.trusts_python_uses |= summary->trusts_python_uses;
  size_t count = summary->parameters.count;
  void **room = tm_arena_alloc(&flow->arena, 2 * (count + summary->value_count) * sizeof *room);
  Instance in = {flow,
                 function,
                 summary,
                 call,
                 (TmValue **)room,
                 (const TmNode **)room + count,
                 (TmValue **)room + 2 * count,
                 (TmValue **)room + 2 * count + summary->value_count,
                 flow->is_python && (call->node->flags & TM_LAUNCH ||
                                     (summary->is_triton && !flow->in_kernel &&
                                      flow->function->kind == TM_UNIT_FUNCTION && call->count > 1)),
                 false};
  bind_arguments(&in);
  // The callee reads what it is given, unless it only takes addresses, which are judged later.
  for (size_t i = 0; i < call->count && !in.is_launched && !(call->node->flags & TM_LAUNCH); i++)
    tm_keep_alive(call->values[i], flow->now);
  apply_accesses(&in);
  apply_demands(&in);
  TmValue *result = transplant_result(&in);
  apply_outcomes(&in);
  int sizes = (int)call->count - (int)count + 1;
  if (summary->shaped_by_rest && call->node->parent->kind == TM_STATEMENT && !call->is_open)
    tm_learn(flow, in.arguments[summary->shaped_by_rest - 1], tm_only_ranks(sizes, sizes));
  if (flow->is_python && call->node->flags & TM_LAUNCH)
    for (size_t i = 0; i < call->count; i++)
      if (call->values[i]->is_tensor) tm_learn_strided(flow, call->values[i]);
  return result;
}

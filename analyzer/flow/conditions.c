// What tests and assertions say about tensors.
#include "analyzer/flow/flow.h"

enum { DEEPEST_CONDITION = 32, DEEPEST_TEST = 8, EXAMINED = TM_NOTHING_KNOWN & ~TM_UNEXAMINED };

static bool tests_layout(TmFacts if_true, TmFacts if_false) {
  return if_false != TM_ABSENT && tm_known_rank(if_true) != 0 &&
         ~if_true & (TM_ANY_LAYOUT | TM_UNEXAMINED);
}

TmValue *tm_test(TmFlow *flow, TmValue *value, TmFacts if_true, TmFacts if_false) {
  TmValue *test = tm_new_value(flow, TM_VALUE_TEST, value, NULL);
  test->number = (int32_t)if_true;
  test->otherwise = if_false;
  if (tests_layout(if_true, if_false)) tm_plain(value)->is_tested = true;
  return test;
}

bool tm_is_condition(const TmValue *value) {
  return value->kind >= TM_VALUE_TEST && value->kind <= TM_VALUE_OR;
}

static TmValue *examine(TmFlow *flow, TmValue *tensor) {
  return tm_test(flow, tensor, EXAMINED, TM_NOTHING_KNOWN);
}

static TmValue *stride_equals(TmFlow *flow, const TmValue *stride, TmValue *other) {
  TmValue *tensor = stride->a;
  if (other->kind == TM_VALUE_STRIDE) {
    tm_plain(tensor)->is_compared = tm_plain(other->a)->is_compared = true;
    // One stride that two tensors share says nothing of how either is packed.
    if (stride->number == other->number && stride->number < TM_ALL_DIMENSIONS) return NULL;
    return tm_new_value(flow, TM_VALUE_AND, examine(flow, tensor), examine(flow, other->a));
  }
  if (!tm_is_exactly(other, 1)) return other->is_exact ? NULL : examine(flow, tensor);
  TmFacts facts = tm_facts(tensor);
  int dimension = stride->number;
  if (dimension != -1 && (dimension >= TM_ALL_DIMENSIONS || dimension + 1 != tm_least_rank(facts)))
    return examine(flow, tensor);
  // Only a vector's first stride is tested like this.
  TmLayouts if_true = dimension ? TM_ANY_LAYOUT & ~TM_LAST_STRIDE_NOT_1 : TM_ROW_MAJOR;
  flow->summary.packs = true;
  return tm_test(flow, tensor, tm_only_layouts(if_true), TM_NOTHING_KNOWN);
}

static TmValue *equals(TmFlow *flow, TmValue *a, TmValue *b) {
  switch (a->kind) {
  case TM_VALUE_STRIDE: return stride_equals(flow, a, b);
  case TM_VALUE_RANK:
    if (!b->is_exact) return NULL;
    return tm_test(flow, a->a, tm_only_ranks(b->number, b->number), TM_NOTHING_KNOWN);
  case TM_VALUE_COUNT:
    if (!tm_is_exactly(b, 0) && !tm_is_exactly(b, 1)) return NULL;
    return tm_test(flow, a->a, tm_only_ranks(0, 0) & tm_only_layouts(TM_ROW_MAJOR) & EXAMINED,
                   TM_NOTHING_KNOWN);
  case TM_VALUE_SIZE:
    if (a->number != TM_ALL_DIMENSIONS) return NULL;
    if (b->kind == TM_VALUE_SIZE && b->number == TM_ALL_DIMENSIONS)
      return tm_test(flow, a->a, (tm_facts(b->a) | ~TM_ANY_RANK) & TM_NOTHING_KNOWN,
                     TM_NOTHING_KNOWN);
    if (b->kind != TM_VALUE_LIST || b->a || b->fields) return NULL;
    if (b->number == 1 && tm_str_is(b->items[0]->name, "__VA_ARGS__") &&
        a->a->kind == TM_VALUE_PARAMETER)
      flow->summary.shaped_by_rest = 1 + a->a->number;
    for (int i = 0; i < b->number; i++)
      if (tm_str_is(b->items[i]->name, "__VA_ARGS__") ||
          (b->items[i]->kind == TM_VALUE_SIZE && b->items[i]->number >= TM_ALL_DIMENSIONS))
        return NULL;
    return tm_test(flow, a->a, tm_only_ranks(b->number, b->number), TM_NOTHING_KNOWN);
  case TM_VALUE_KIND:
    if (b->kind != TM_VALUE_FOREIGN || !tm_str_in(b->name, "strided kStrided Strided")) return NULL;
    flow->summary.trusts_python_uses |= flow->is_python;
    return tm_test(flow, a->a, TM_NOTHING_KNOWN & ~TM_MAY_BE_SPARSE, TM_NOTHING_KNOWN);
  default: break;
  }
  if (tm_is_condition(a) && b->is_exact)
    return b->number ? a : tm_new_value(flow, TM_VALUE_NOT, a, NULL);
  if (b->kind != TM_VALUE_NONE) return NULL;
  return tm_new_value(flow, TM_VALUE_NOT, tm_test(flow, a, TM_NOTHING_KNOWN, TM_ABSENT), NULL);
}

// `a > b`, or `a >= b` if `margin` is 0.
static TmValue *exceeds(TmFlow *flow, TmValue *a, TmValue *b, int margin) {
  if (a->kind == TM_VALUE_RANK && b->is_exact && b->number < 100 && b->number > -100)
    return tm_test(flow, a->a, tm_only_ranks(b->number + margin, TM_MOST_RANK),
                   tm_only_ranks(0, b->number + margin - 1));
  TmValue *equal =
      (a->kind == TM_VALUE_STRIDE || a->kind == TM_VALUE_COUNT) && tm_is_exactly(b, 2 - margin)
          ? equals(flow, a, tm_constant(flow, 1))
      : a->kind == TM_VALUE_COUNT && tm_is_exactly(b, 1 - margin)
          ? equals(flow, a, tm_constant(flow, 0))
          : NULL;
  return equal ? tm_new_value(flow, TM_VALUE_NOT, equal, NULL) : NULL;
}

TmValue *tm_comparison(TmFlow *flow, TmStr operator, TmValue * a, TmValue *b) {
  TmValue *test = NULL;
  bool is_negated = false;
  if (tm_str_in(operator, "== != is") || tm_str_is(operator, "is not")) {
    is_negated = !tm_str_in(operator, "== is");
    test = equals(flow, a, b);
    if (!test) test = equals(flow, b, a);
  } else if (tm_str_in(operator, "> >= < <=")) {
    is_negated = *operator.at == '<';
    test = exceeds(flow, a, b, tm_str_in(operator, "> <="));
  } else if (a->kind == TM_VALUE_RANK && b->kind == TM_VALUE_LIST && tm_str_is(operator, "in")) {
    TmFacts ranks = 0;
    for (int i = 0; i < b->number; i++)
      ranks |= b->items[i]->is_exact ? tm_only_ranks(b->items[i]->number, b->items[i]->number)
                                     : TM_NOTHING_KNOWN;
    test = tm_test(flow, a->a, ranks ? ranks : TM_NOTHING_KNOWN, TM_NOTHING_KNOWN);
  }
  if (!test) return tm_new_value(flow, TM_VALUE_MIX, a, b);
  return is_negated ? tm_new_value(flow, TM_VALUE_NOT, test, NULL) : test;
}

// With no `flow`, it only says whether there is such a test.
static bool examine_tested(TmFlow *flow, TmValue *value, int depth) {
  if (!value || !depth) return false;
  value = tm_plain(value);
  if (value->kind == TM_VALUE_CHOICE && !value->is_tensor)
    return examine_tested(flow, value->condition, depth - 1);
  if (value->kind == TM_VALUE_TEST) {
    bool is_of_layout = tests_layout(value->number, value->otherwise);
    if (is_of_layout && flow) tm_learn(flow, value->a, EXAMINED);
    return is_of_layout;
  }
  if (!tm_is_condition(value)) return false;
  bool in_first = examine_tested(flow, value->a, depth - 1);
  return examine_tested(flow, value->b, depth - 1) || in_first;
}

void tm_examine_tested(TmFlow *flow, TmValue *value) { examine_tested(flow, value, DEEPEST_TEST); }

bool tm_tests_layout(TmValue *condition) { return examine_tested(NULL, condition, DEEPEST_TEST); }

static bool compares_size(const TmValue *value) {
  return value->kind == TM_VALUE_MIX && value->a->kind == TM_VALUE_SIZE &&
         tm_is_exactly(value->b, 1);
}

static void assume(TmFlow *flow, TmValue *condition, bool truth, const TmPlace *check, int depth) {
  condition = tm_is_condition(tm_plain(condition)) ? tm_plain(condition) : condition;
  if (depth == DEEPEST_CONDITION) return;
  if (condition->kind == TM_VALUE_NOT) {
    assume(flow, condition->a, !truth, check, depth + 1);
  } else if (condition->kind == TM_VALUE_TEST) {
    TmFacts facts = truth ? (TmFacts)condition->number : condition->otherwise;
    if (check && tm_known_rank(facts) != 0 && facts & TM_ROW_MAJOR && ~facts & TM_ANY_LAYOUT)
      tm_need(flow, (TmNeed){condition->a, .bad = ~facts & TM_ANY_LAYOUT,
                             .use = {TM_USE_REJECTED, .place = *check}, .site = condition->place,
                             .is_buried = condition->is_buried});
    tm_learn(flow, condition->a, facts);
  } else if (condition->kind == (truth ? TM_VALUE_AND : TM_VALUE_OR)) {
    assume(flow, condition->a, truth, check, depth + 1);
    assume(flow, condition->b, truth, check, depth + 1);
  } else if (check && condition->kind == (truth ? TM_VALUE_OR : TM_VALUE_AND) &&
             (compares_size(condition->a) || compares_size(condition->b)) &&
             tm_tests_layout(condition)) {
    // A stride does not matter where the size is 1.
    flow->guards++;
    assume(flow, compares_size(condition->a) ? condition->b : condition->a, truth, NULL, depth + 1);
    flow->guards--;
  } else if (condition->kind == (truth ? TM_VALUE_OR : TM_VALUE_AND)) {
    TmJunction junction = tm_fork(flow);
    assume(flow, condition->a, truth, NULL, depth + 4);
    tm_next_path(flow, &junction);
    assume(flow, condition->b, truth, NULL, depth + 4);
    tm_arrive(flow, &junction);
    tm_meet(flow, &junction, NULL);
    if (check) tm_examine_tested(flow, condition);
  }
  if (condition->kind == TM_VALUE_CONSTANT) return;
  TmFacts facts = TM_NOTHING_KNOWN & ~(truth ? TM_MAY_BE_FALSE : TM_MAY_BE_TRUE);
  // In C++, a false optional or pointer holds no tensor.
  tm_learn(flow, condition, !truth && !flow->is_python && condition->is_tensor ? TM_ABSENT : facts);
}

void tm_assume(TmFlow *flow, TmValue *condition, bool truth) {
  assume(flow, condition, truth, NULL, 0);
}

void tm_require(TmFlow *flow, TmValue *condition, bool truth, TmPlace place) {
  assume(flow, condition, truth, &place, 0);
}

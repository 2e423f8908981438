#include "analyzer/flow/origins.h"

enum { MOST_STEPS = 512, DEEPEST_CONDITION = 6 };

// What has been passed on the way back.
typedef struct {
  TmLayouts bad;
  uint32_t time, use_time;
  TmValue *allocation;
  const TmValue *twist; // the operation that makes even a packed source bad
  uint8_t rank, permutations, doubt;
  TmUseKind use;
  bool is_doubtful, is_reshaped, is_resized, is_squeezed, is_converted;
} Way;

typedef struct {
  const TmValue *choice;
  TmLayouts bad;
} Visit;

typedef struct {
  TmFound **found;
  Visit *visits; // stb_ds array
  int steps;
} Walk;

static void doubt(Way *way, TmDoubt reason) {
  if (!way->is_doubtful) way->doubt = reason;
  way->is_doubtful = true;
}

static void arrive(Walk *walk, TmValue *root, Way way, TmSourceKind kind) {
  TmOrigin origin = {kind, .layouts = way.bad, .place = root->place};
  if (way.bad & TM_ROW_MAJOR) {
    const TmValue *twist = way.twist ? way.twist : root;
    origin = (TmOrigin){TM_FROM_OPERATION, .effect = twist->effect,
                        .is_expansion = twist->is_expansion, .place = twist->place};
  }
  if (way.is_doubtful) origin.kind = TM_FROM_UNDECIDED;
  if (origin.kind == TM_FROM_UNDECIDED)
    origin.doubt = way.is_doubtful                  ? way.doubt
                   : root->kind == TM_VALUE_UNKNOWN ? root->number
                                                    : TM_DOUBT_SOURCE;
  arrput(*walk->found, ((TmFound){origin, root, way.allocation, way.rank, way.is_reshaped,
                                  way.is_resized, way.twist && way.twist->may_be_whole}));
}

static void visit(Walk *walk, TmValue *value, Way way);

static bool is_known_to_be(const TmValue *condition, bool truth, uint32_t time, int depth) {
  if (!condition || !depth) return false;
  if (!(tm_facts_at(condition, time) & (truth ? TM_MAY_BE_FALSE : TM_MAY_BE_TRUE))) return true;
  if (condition->kind == TM_VALUE_NOT) return is_known_to_be(condition->a, !truth, time, depth - 1);
  return condition->kind == (truth ? TM_VALUE_OR : TM_VALUE_AND) &&
         (is_known_to_be(condition->a, truth, time, depth - 1) ||
          is_known_to_be(condition->b, truth, time, depth - 1));
}

// What a condition's outcome says of a tensor, given what is known by `time` of its other parts:
// `flag and not x.is_contiguous()` being false is a guarantee wherever `flag` holds.
static TmFacts implied(const TmValue *condition, bool truth, TmValue *tensor, uint32_t time,
                       int depth) {
  if (!condition || !depth) return TM_NOTHING_KNOWN;
  if (condition->kind == TM_VALUE_NOT)
    return implied(condition->a, !truth, tensor, time, depth - 1);
  if (condition->kind == TM_VALUE_TEST && tm_plain(condition->a) == tm_plain(tensor))
    return truth ? (TmFacts)condition->number : condition->otherwise;
  bool is_one_of_two = condition->kind == (truth ? TM_VALUE_OR : TM_VALUE_AND);
  return is_one_of_two && is_known_to_be(condition->a, !truth, time, depth - 1)
             ? implied(condition->b, truth, tensor, time, depth - 1)
         : is_one_of_two && is_known_to_be(condition->b, !truth, time, depth - 1)
             ? implied(condition->a, truth, tensor, time, depth - 1)
             : TM_NOTHING_KNOWN;
}

static void visit_choice(Walk *walk, TmValue *choice, Way way) {
  TM_EACH(known, walk->visits)
    if (known->choice == choice && known->bad == way.bad) return;
  arrput(walk->visits, ((Visit){choice, way.bad}));
  // What has been learnt of an arm since the choice holds too.
  for (int arm = 0; arm < 2; arm++) {
    TmValue *value = arm ? choice->b : choice->a;
    // The use, or a later choice on the way to it, may lie under the same condition.
    if (!value || is_known_to_be(choice->condition, arm, way.use_time, DEEPEST_CONDITION) ||
        is_known_to_be(choice->condition, arm, way.time, DEEPEST_CONDITION))
      continue;
    Way inner = way;
    if (!choice->is_loop) inner.bad &= tm_possible_layouts(tm_facts_at(value, way.time));
    TmFacts facts = implied(choice->condition, !arm, value, way.use_time, DEEPEST_CONDITION);
    inner.bad &= tm_possible_layouts(facts);
    if (!(facts & TM_UNEXAMINED)) doubt(&inner, TM_DOUBT_EXAMINED);
    inner.time = choice->times[arm];
    visit(walk, value, inner);
  }
}

static void pass_effect(const TmValue *value, Way *way) {
  // A kernel for three dimensions or more that has the first stride takes gaps after the first.
  // Wide rows are such gaps once a view has split them.
  bool takes_outer_gaps = way->use == TM_USE_SOME_STRIDES && way->bad & TM_OUTER_PERMUTED &&
                          !(way->bad & TM_OUTER_GAPS);
  if (takes_outer_gaps && value->is_split && value->role <= TM_ROLE_RESHAPED)
    way->bad &= ~TM_WIDE_ROWS;
  TmLayouts before = tm_layouts_before(
      takes_outer_gaps && value->cuts_second ? TM_CUTS_OUTER : (TmEffect)value->effect, way->bad);
  bool is_permutation = tm_moves(value->effect);
  bool twists = before & TM_ROW_MAJOR && !(way->bad & TM_ROW_MAJOR);
  if (tm_is_allocation(value) && !(way->bad & TM_ROW_MAJOR) && !way->allocation)
    way->allocation = (TmValue *)value;
  // One permutation may undo another, a reshape copies what it cannot view, and a size of 1 hides
  // both.
  if (is_permutation && way->permutations++) doubt(way, TM_DOUBT_SHAPE);
  if (twists && ((way->is_reshaped && (is_permutation || value->is_expansion)) ||
                 (way->is_squeezed && is_permutation)))
    doubt(way, TM_DOUBT_SHAPE);
  // With sizes or an order that are computed, only code that has no strides at all is sure to
  // break.
  if (twists && value->is_computed && way->use > TM_USE_IN_STEP) doubt(way, TM_DOUBT_SHAPE);
  if (twists) way->twist = value;
  // With the rank unknown, the last dimension may be among those that were moved or cut.
  bool may_reach_last = (value->is_vague && is_permutation) || value->is_computed ||
                        (value->is_unsure_of_last && !takes_outer_gaps);
  if (may_reach_last && !(before & TM_ROW_MAJOR) && way->bad & TM_LAST_STRIDE_NOT_1) {
    doubt(way, TM_DOUBT_SHAPE);
    before |= TM_ROW_MAJOR;
  }
  // A conversion copies, unless the dtype is the same.
  if (twists && way->is_converted && !is_permutation) doubt(way, TM_DOUBT_SHAPE);
  way->is_converted |= value->role == TM_ROLE_CONVERTED && value->is_vague;
  way->is_reshaped |= value->role == TM_ROLE_RESHAPED;
  way->is_resized |= value->is_resized && !way->allocation;
  way->is_squeezed |= value->is_squeezed;
  if (value->role == TM_ROLE_RESHAPED && !(before & TM_ROW_MAJOR))
    before &= ~(value->otherwise & (TM_WIDE_ROWS | TM_OUTER_GAPS));
  way->bad = before;
}

// The first tensor decides the order, unless it is broadcast.
static void visit_arithmetic(Walk *walk, TmValue *value, Way way) {
  TmValue *leader = tm_leading_operand(value), *other = leader == value->a ? value->b : value->a;
  way.bad =
      tm_layouts_before(TM_KEEPS_ORDER, way.bad) & ~(way.bad & TM_ROW_MAJOR ? TM_NOT_DENSE : 0);
  if (!leader) {
    if (way.bad) arrive(walk, value, way, TM_FROM_UNDECIDED);
    return;
  }
  size_t count = arrlenu(*walk->found);
  visit(walk, leader, way);
  doubt(&way, TM_DOUBT_SHAPE);
  if (count == arrlenu(*walk->found) && other && other->is_tensor) visit(walk, other, way);
}

static void visit(Walk *walk, TmValue *value, Way way) {
  TmFacts facts = tm_facts_at(value, way.time);
  way.bad &= tm_possible_layouts(facts);
  // A parameter's layout never changes, so a check of it counts whenever it was made.
  if (value->kind == TM_VALUE_PARAMETER)
    way.bad &= tm_possible_layouts(tm_facts_at(value, way.use_time));
  if (!way.bad) return;
  if (!(facts & TM_UNEXAMINED)) doubt(&way, TM_DOUBT_EXAMINED);
  if (tm_least_rank(facts) > way.rank) way.rank = tm_least_rank(facts);
  if (walk->steps++ >= MOST_STEPS) {
    doubt(&way, TM_DOUBT_LIMIT);
    arrive(walk, value, way, TM_FROM_UNDECIDED);
  } else if (value->kind == TM_VALUE_DERIVED) {
    pass_effect(value, &way);
    visit(walk, value->a, way);
  } else if (value->kind == TM_VALUE_CHOICE) {
    visit_choice(walk, value, way);
  } else if (tm_is_arithmetic(value)) {
    visit_arithmetic(walk, value, way);
  } else if (value->kind == TM_VALUE_FRESH) {
    if (way.bad & TM_ROW_MAJOR) arrive(walk, value, way, TM_FROM_OPERATION);
  } else if (tm_is_given(value) || value->kind == TM_VALUE_GRADIENT ||
             value->kind == TM_VALUE_INPUT) {
    arrive(walk, value, way,
           tm_is_given(value)              ? TM_FROM_CALLER
           : value->kind == TM_VALUE_INPUT ? TM_FROM_OUTSIDE
                                           : TM_FROM_GRADIENT);
  } else if (value->kind == TM_VALUE_UNKNOWN || value->kind == TM_VALUE_FOREIGN ||
             value->kind == TM_VALUE_TERMS || value->kind == TM_VALUE_OBJECT) {
    arrive(walk, value, way, TM_FROM_UNDECIDED);
  }
}

void tm_find_origins(TmValue *tensor, TmLayouts bad, TmUseKind use, uint32_t time,
                     TmFound **found) {
  Walk walk = {.found = found};
  visit(&walk, tensor, (Way){.bad = bad, .time = time, .use_time = time, .use = use});
  arrfree(walk.visits);
}

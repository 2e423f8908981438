// Variables, fields and facts along the paths of a function. Each change goes on a trail, so that
// forking and joining cost only as much as the paths changed.
#include "analyzer/flow/flow.h"

void tm_set(TmFlow *flow, TmValue **slot, TmValue *value) {
  if (*slot == value) return;
  arrput(flow->trail, ((TmChange){.slot = slot, .value = *slot}));
  *slot = value;
}

static void replace_facts(TmFlow *flow, TmValue *value, TmFacts facts) {
  TmPast *past = tm_arena_reserve(&flow->arena, sizeof *past);
  *past = (TmPast){++flow->now, value->facts, value->past};
  value->past = past;
  value->facts = facts;
}

// A later use speaks for a call only if every path from the call leads to it.
static void settle_sites(const TmFlow *flow, TmValue *value) {
  for (TmSite *site = value->waiting;
       site && site->exits == flow->exits && site->time >= flow->region; site = value->waiting) {
    site->is_strided = true;
    value->waiting = site->source == value ? site->next_on_source : site->next_on_result;
  }
}

// What one arm of an `if` made and left in a variable is what the variable holds on that path.
static void settle_arms(const TmFlow *flow, const TmValue *choice) {
  if (choice->kind != TM_VALUE_CHOICE || choice->is_loop || !choice->number ||
      choice->born < flow->region)
    return;
  for (TmValue *arm = choice->a; arm; arm = arm == choice->b ? NULL : choice->b) {
    if (arm->born < (uint32_t)choice->number) continue;
    settle_arms(flow, arm);
    TmSite *site = arm->waiting;
    if (site && site->result == arm && site->exits == flow->exits) site->is_strided = true;
  }
}

static void set_facts(TmFlow *flow, TmValue *value, TmFacts facts) {
  if (facts == value->facts) return;
  arrput(flow->trail, ((TmChange){.slot = value, .facts = value->facts, .is_facts = true}));
  replace_facts(flow, value, facts);
  if (facts & TM_MAY_BE_SPARSE) return;
  settle_sites(flow, value);
  settle_arms(flow, value);
}

void tm_learn(TmFlow *flow, TmValue *value, TmFacts facts) {
  // A field or an element can be replaced behind our back.
  if (flow->guards || value->kind == TM_VALUE_FIELD || value->kind == TM_VALUE_ELEMENT)
    facts |= facts & TM_ANY_LAYOUT ? TM_MAY_BE_SPARSE : 0;
  if (value->kind == TM_VALUE_NONE || (value->facts & facts) == value->facts) return;
  set_facts(flow, value, value->facts & facts);
  if (value->kind != TM_VALUE_DERIVED) return;
  // The source is of the same kind, and if it is the same tensor, all holds for it too.
  TmFacts shared = value->role == TM_ROLE_SAME ? facts : facts | ~TM_MAY_BE_SPARSE;
  if (value->role != TM_ROLE_VIEW && value->role != TM_ROLE_RESHAPED &&
      value->role != TM_ROLE_COMPUTED)
    shared &= facts | ~TM_ANY_RANK;
  tm_learn(flow, value->a, value->hides_kind ? shared | TM_MAY_BE_SPARSE : shared);
}

void tm_learn_strided(TmFlow *flow, TmValue *value) {
  flow->summary.trusts_python_uses |= flow->is_python && value->facts & TM_MAY_BE_SPARSE;
  tm_learn(flow, value, TM_NOTHING_KNOWN & ~TM_MAY_BE_SPARSE);
}

void tm_add_site(TmFlow *flow, const TmNode *call, TmValue *source, TmValue *result) {
  TmSite *site = TM_NEW(&flow->arena, TmSite);
  *site = (TmSite){call->name_span.start,
                   !(result->facts & TM_MAY_BE_SPARSE),
                   !(result->facts & TM_MAY_BE_SPARSE) && !flow->summary.trusts_python_uses,
                   ++flow->now,
                   flow->exits,
                   source,
                   result,
                   source->waiting,
                   result->waiting};
  arrput(flow->sites, site);
  if (site->is_strided || flow->guards || result->kind == TM_VALUE_UNKNOWN) return;
  result->waiting = site;
  if (!result->hides_kind) source->waiting = site;
}

TmJunction tm_fork(TmFlow *flow) {
  TmJunction junction = {
      .base = arrlenu(flow->trail), .start = ++flow->now, .outer_region = flow->region};
  flow->region = flow->now;
  return junction;
}

void tm_arrive(TmFlow *flow, TmJunction *junction) {
  if (flow->is_dead) return;
  for (size_t i = junction->base; i < arrlenu(flow->trail); i++) {
    TmChange change = flow->trail[i];
    if (change.is_facts)
      change.facts = ((TmValue *)change.slot)->facts;
    else
      change.value = *(TmValue **)change.slot;
    change.path = arrlenu(junction->times);
    arrput(junction->changes, change);
  }
  arrput(junction->times, flow->now++);
}

void tm_rewind(TmFlow *flow, const TmJunction *junction) {
  while (arrlenu(flow->trail) > junction->base) {
    TmChange change = arrpop(flow->trail);
    if (change.is_facts)
      replace_facts(flow, change.slot, change.facts);
    else
      *(TmValue **)change.slot = change.value;
  }
  flow->region = ++flow->now;
  flow->is_dead = false;
}

static int compare_changes(const void *left, const void *right) {
  const TmChange *a = left, *b = right;
  if (a->slot != b->slot) return a->slot < b->slot ? -1 : 1;
  return (a->path > b->path) - (a->path < b->path);
}

static void join_facts(TmFlow *flow, const TmJunction *junction, const TmChange *change,
                       const TmChange *end, TmValue *condition) {
  TmValue *value = change->slot;
  bool is_checked = false;
  TmFacts facts = 0;
  size_t paths = 0;
  for (const TmChange *first = change; change < end; change++) {
    // What a path's rank rules out would be forgotten once the ranks are joined.
    facts |= (change->facts & ~TM_ANY_LAYOUT) | tm_possible_layouts(change->facts);
    is_checked |=
        (change->facts & TM_ANY_LAYOUT) == TM_ROW_MAJOR && tm_known_rank(change->facts) != 0;
    paths += change == first || change->path != change[-1].path;
  }
  // A value that was made on one path does not exist on the others.
  if (paths == arrlenu(junction->times) || value->born >= junction->start) {
    uint32_t region = flow->region;
    if (paths < arrlenu(junction->times)) flow->region = UINT32_MAX;
    set_facts(flow, value, facts);
    flow->region = region;
  }
  // Code that checks a tensor under some condition is likely to use it under the same one.
  if (is_checked && condition && value->facts & TM_NOT_PACKED && !tm_tests_layout(condition))
    tm_learn(flow, value, TM_NOTHING_KNOWN & ~TM_UNEXAMINED);
}

static void join_values(TmFlow *flow, const TmJunction *junction, const TmChange *change,
                        const TmChange *end, TmValue *condition) {
  TmValue **slot = change->slot, *joined = NULL;
  uint32_t time = 0;
  bool has_old = false;
  for (uint32_t path = 0; path < arrlenu(junction->times); path++) {
    TmValue *value = change < end && change->path == path ? change->value : *slot;
    while (change < end && change->path == path) change++;
    if (!value || (value == *slot && has_old && arrlen(junction->times) > 2)) continue;
    has_old |= value == *slot;
    TmValue *earlier = joined;
    joined = tm_choice(flow, joined, time, value, junction->times[path]);
    time = junction->times[path];
    if (joined != earlier && joined != value && joined->kind == TM_VALUE_CHOICE &&
        arrlen(junction->times) == 2) {
      joined->condition = condition;
      joined->number = condition ? (int32_t)junction->start : 0;
    }
  }
  tm_set(flow, slot, joined);
}

void tm_meet(TmFlow *flow, TmJunction *junction, TmValue *condition) {
  tm_rewind(flow, junction);
  flow->region = junction->outer_region;
  flow->is_dead = !junction->times;
  TM_SORT(junction->changes, compare_changes);
  // Values first: a choice records the facts of its paths, not those that are joined here.
  for (int is_facts = 0; is_facts < 2; is_facts++) {
    const TmChange *last = junction->changes ? &arrlast(junction->changes) + 1 : NULL;
    for (const TmChange *change = junction->changes, *end; change != last; change = end) {
      for (end = change; end != last && end->slot == change->slot;) end++;
      if (change->is_facts != is_facts) continue;
      if (is_facts)
        join_facts(flow, junction, change, end, condition);
      else
        join_values(flow, junction, change, end, condition);
    }
  }
  arrfree(junction->changes);
  arrfree(junction->times);
}

// What checks and branches establish, and for how long.
#include "analyzer/layout/trace.h"

enum { MOST_FACTS_READ = 64, DEEPEST_TEST = 32 };

void tm_add_fact(TmTrace *t, TmValue *subject, TmFactKind kind, bool asserted) {
  TmFact *fact = TM_NEW(&t->arena, TmFact);
  t->now.time++;
  *fact = (TmFact){kind, subject, t->now, UINT32_MAX, asserted, subject->facts};
  subject->facts = fact;
  if (kind != TM_FACT_USED_AS_STRIDED) arrput(t->open_facts, fact);
  if (subject->kind == TM_VALUE_ALIAS && subject->of->kind != TM_VALUE_ALIAS)
    tm_add_fact(t, subject->of, kind, asserted);
}

typedef struct {
  TmTrace *trace;
  bool is_certain;
} Use;

static bool mark_used_as_strided(TmValue *value, void *context) {
  Use *use = context;
  const TmFact *last = value->facts;
  bool is_known = last && last->kind == TM_FACT_USED_AS_STRIDED &&
                  last->from.arm == use->trace->now.arm && last->asserted >= use->is_certain;
  if (is_known || !tm_may_be_tensor(value)) return false;
  tm_add_fact(use->trace, value, TM_FACT_USED_AS_STRIDED, use->is_certain);
  use->is_certain &= value->kind != TM_VALUE_CHOICE;
  return !value->is_mixed && !value->is_strided && value->kind != TM_VALUE_ELEMENT;
}

void tm_use_as_strided(TmTrace *t, TmValue *tensor) {
  tm_visit_sources(tensor, mark_used_as_strided, &(Use){t, !t->frame->in_callee});
}

static const TmFact *find_fact(const TmValue *value, TmFactKind kind, const uint32_t *time) {
  const TmFact *fact = value->facts;
  for (int seen = 0; fact && seen < MOST_FACTS_READ; fact = fact->next, seen++)
    if (fact->kind == kind &&
        (time ? fact->from.time <= *time && *time < fact->until : fact->asserted))
      return fact;
  return NULL;
}

bool tm_holds(const TmValue *value, TmFactKind kind, uint32_t time) {
  return find_fact(value, kind, &time);
}

bool tm_is_asserted(const TmValue *value, TmFactKind kind) { return find_fact(value, kind, NULL); }

static uint32_t depth_of(const TmArm *arm) { return arm ? arm->depth : 0; }

bool tm_always_passes(TmMoment moment, TmMoment other) {
  const TmArm *arm = moment.arm;
  while (depth_of(arm) > depth_of(other.arm)) arm = arm->outer;
  return arm == other.arm && (other.time < moment.time || other.exits == moment.exits);
}

bool tm_on_one_path(TmMoment a, TmMoment b) {
  const TmArm *early = a.time < b.time ? a.arm : b.arm, *late = a.time < b.time ? b.arm : a.arm;
  while (early != late) {
    uint32_t early_depth = depth_of(early), late_depth = depth_of(late);
    if (early_depth == late_depth && early->branch == late->branch) return false;
    if (early_depth >= late_depth && early->exits) return false;
    if (early_depth >= late_depth) early = early->outer;
    if (late_depth >= early_depth) late = late->outer;
  }
  return true;
}

static void learn(TmTrace *t, TmValue *test, bool truth, const TmNode *assertion, bool is_certain) {
  if (test->tested == TM_FACT_SPARSE) {
    if (!truth && is_certain) tm_add_fact(t, test->of, TM_FACT_NOT_SPARSE, assertion);
    return;
  }
  if (!truth) return;
  if (test->tested == TM_FACT_CONTIGUOUS && test->is_strided && assertion && is_certain &&
      t->frame->in_callee)
    tm_record(t, (TmEvent){.kind = TM_EVENT_REQUIRED, .tensor = test->of, .group = t->frame->group},
              assertion);
  if (is_certain || assertion) tm_add_fact(t, test->of, test->tested, assertion);
  if (test->is_strided && assertion)
    tm_use_as_strided(t, test->of);
  else if (test->is_strided && is_certain)
    tm_add_fact(t, test->of, TM_FACT_STRIDED, false);
}

// A check of `a || b` proves neither, but shows that the author has thought of the layout.
static void assume(TmTrace *t, TmValue *test, bool truth, const TmNode *assertion, bool is_certain,
                   int depth) {
  if (!depth--) return;
  if (test->kind == TM_VALUE_TEST) {
    if (is_certain || test->tested == TM_FACT_CONTIGUOUS)
      learn(t, test, truth, assertion, is_certain);
  } else if (test->kind == TM_VALUE_NOT) {
    assume(t, test->of, !truth, assertion, is_certain, depth);
  } else if (test->kind == TM_VALUE_AND || test->kind == TM_VALUE_OR) {
    is_certain &= truth == (test->kind == TM_VALUE_AND);
    assume(t, test->of, truth, assertion, is_certain, test->of == test->other ? 0 : depth);
    assume(t, test->other, truth, assertion, is_certain, depth / 2);
  }
}

void tm_assume(TmTrace *t, TmValue *test, bool truth, const TmNode *assertion) {
  if (test) assume(t, test, truth, assertion, true, DEEPEST_TEST);
}

TmValue *tm_narrowed(TmTrace *t, TmValue *value, uint32_t time) {
  if (!value || !tm_holds(value, TM_FACT_CONTIGUOUS, time)) return value;
  TmValue *checked = tm_value(t, TM_VALUE_CHECKED, value, value->place.node);
  checked->is_tensor = true;
  checked->is_strided = tm_holds(value, TM_FACT_STRIDED, time);
  return checked;
}

// What one arm did, after it has been undone.
typedef struct {
  bool live;
  TmValue *result;
  TmChange *changes; // stb_ds arrays; sorted by slot, with the final values
  TmFact **facts;
  uint32_t end;
} Outcome;

static int compare_slots(const void *a, const void *b) {
  uintptr_t left = (uintptr_t)((const TmChange *)a)->slot,
            right = (uintptr_t)((const TmChange *)b)->slot;
  return (left > right) - (left < right);
}

static Outcome run_arm(TmTrace *t, uint32_t branch, TmValue *test, bool truth, const TmNode *body) {
  TmArm *arm = TM_NEW(&t->arena, TmArm);
  *arm = (TmArm){t->now.arm, depth_of(t->now.arm) + 1, branch, false};
  size_t trail_mark = arrlenu(t->trail), fact_mark = arrlenu(t->open_facts);
  t->now.arm = arm;
  t->live = true;
  tm_assume(t, test, truth, NULL);
  Outcome outcome = {.result = body ? tm_run_node(t, body) : NULL};
  outcome.result = tm_narrowed(t, outcome.result, t->now.time);
  outcome.live = t->live;
  outcome.end = t->now.time++;
  arm->exits = !t->live;

  for (size_t i = trail_mark; i < arrlenu(t->trail); i++)
    arrput(outcome.changes, ((TmChange){t->trail[i].slot, *t->trail[i].slot}));
  TM_SORT(outcome.changes, compare_slots);
  while (arrlenu(t->trail) > trail_mark) {
    TmChange change = arrpop(t->trail);
    *change.slot = change.value;
  }
  while (arrlenu(t->open_facts) > fact_mark) {
    arrput(outcome.facts, arrpop(t->open_facts));
    arrlast(outcome.facts)->until = t->now.time;
  }
  t->now.arm = arm->outer;
  return outcome;
}

static const TmChange *change_of(const Outcome *outcome, TmValue **slot) {
  return outcome->changes ? bsearch(&(TmChange){slot, NULL}, outcome->changes,
                                    arrlenu(outcome->changes), sizeof(TmChange), compare_slots)
                          : NULL;
}

static TmValue *final_value(TmTrace *t, const Outcome *outcome, TmValue **slot) {
  const TmChange *change = change_of(outcome, slot);
  return tm_narrowed(t, change ? change->value : *slot, outcome->end);
}

static void join(TmTrace *t, const Outcome *arm, const Outcome *rival, bool is_second) {
  if (!arm->live) return;
  TM_EACH(change, arm->changes) {
    bool is_done = (change > arm->changes && change[-1].slot == change->slot) ||
                   (is_second && rival->live && change_of(rival, change->slot));
    if (is_done) continue;
    tm_set(t, change->slot,
           rival->live ? tm_choice(t, final_value(t, arm, change->slot),
                                   final_value(t, rival, change->slot))
                       : change->value);
  }
  TM_EACH(fact, arm->facts)
    if (!rival->live || (!is_second && tm_holds((*fact)->subject, (*fact)->kind, rival->end)))
      tm_add_fact(t, (*fact)->subject, (*fact)->kind, false);
}

static bool only_throws(const TmNode *block) {
  const TmNode *last = block ? tm_last(block) : NULL;
  if (last && last->kind == TM_STATEMENT) last = tm_first(last);
  return last && block->kind == TM_BLOCK &&
         (last->kind == TM_THROW ||
          (last->kind == TM_CALL && tm_str_hints(last->name, "error throw")));
}

TmValue *tm_branch(TmTrace *t, TmValue *test, const TmNode *then, const TmNode *otherwise) {
  bool was_live = t->live;
  uint32_t branch = ++t->branches;
  Outcome yes = run_arm(t, branch, test, true, then),
          no = run_arm(t, branch, test, false, otherwise);
  t->live = was_live && (yes.live || no.live);
  if (only_throws(then) && !otherwise) tm_assume(t, test, false, then->parent + 1);
  join(t, &yes, &no, false);
  join(t, &no, &yes, true);
  arrfree(yes.changes), arrfree(yes.facts), arrfree(no.changes), arrfree(no.facts);
  return tm_choice(t, yes.result, no.result);
}

#include "analyzer/layout/supply.h"

#include "analyzer/flow/origins.h"
#include "analyzer/layout/callers.h"

typedef struct TmCallersOf {
  TmCallers callers;
  struct TmCallersOf *next;
} CallersOf;

typedef struct {
  TmSupplier *supplier;
  const TmFunction *function;
  uint64_t key;
  TmSupply supply;
  size_t depth; // while it is being answered, from 1
} Question;

bool tm_is_plausible(TmLayouts layouts, int rank) {
  return layouts & tm_layouts_of_rank(rank ? rank : 1);
}

static const TmCallers *callers_of(TmSupplier *supplier, const TmFunction *function) {
  TmAnswer *answer = tm_memo(&supplier->memo, __func__, function, (TmStr){0});
  if (!answer->found) {
    CallersOf entry = {tm_callers_of(supplier->summaries, function), supplier->callers};
    answer->found = supplier->callers = tm_arena_copy(&supplier->arena, &entry, sizeof entry);
  }
  return answer->found;
}

// Some caller passes on a tensor that it has from elsewhere, and neither packs nor checks it.
static bool is_unvouched(const TmOrigin *origin) {
  return origin->kind == TM_FROM_UNDECIDED && origin->doubt <= TM_DOUBT_CALLERS;
}

// What unread code returns may be a view of anything, unlike a buffer that an object keeps.
static bool is_foreign(const TmOrigin *origin) {
  return origin->kind == TM_FROM_UNDECIDED && origin->doubt == TM_DOUBT_SOURCE;
}

static int gravity(const TmOrigin *origin) {
  return 3 * origin->kind + is_unvouched(origin) + is_foreign(origin);
}

static void offer(Question *question, TmSupply supply) {
  if (gravity(&supply.origin) > gravity(&question->supply.origin)) question->supply = supply;
}

static void offer_doubt(Question *question, TmDoubt doubt, TmPlace place) {
  offer(question, (TmSupply){{TM_FROM_UNDECIDED, doubt, .place = place}, NULL});
}

// An attribute holds whatever the class's methods store in it.
static void offer_stores(Question *question, const TmDemand *demand) {
  const TmFunction *function = question->function;
  TmFound *found = NULL;
  bool is_stored = false;
  TM_EACH_NAMED(each, tm_methods_of(function->module, function->owner)) {
    TM_EACH_IN(outcome, tm_summary(question->supplier->summaries, each->function)->outcomes) {
      const TmValue *field = outcome->given;
      if (!outcome->stored || field->kind != TM_VALUE_FIELD ||
          !tm_str_equal(field->name, demand->tensor->name) ||
          field->a->kind != TM_VALUE_PARAMETER || field->a->number)
        continue;
      is_stored = true;
      TM_CLEAR(found);
      tm_find_origins(outcome->stored, demand->bad, demand->use.kind, 0, &found);
      TM_EACH(one, found) {
        bool is_argument = one->root->kind == TM_VALUE_PARAMETER && one->root->is_tensor &&
                           one->origin.kind == TM_FROM_CALLER &&
                           tm_str_is(each->function->name, "__init__") &&
                           tm_is_plausible(one->origin.layouts, demand->use.rank);
        if (is_argument) one->origin.kind = TM_FROM_OUTSIDE;
        if (one->origin.kind == TM_FROM_CALLER)
          offer_doubt(question, TM_DOUBT_ATTRIBUTE, demand->tensor->place);
        else
          offer(question, (TmSupply){one->origin, NULL});
      }
    }
  }
  if (!is_stored) offer_doubt(question, TM_DOUBT_ATTRIBUTE, demand->tensor->place);
  arrfree(found);
}

static void offer_outside(Question *question, const TmSummary *summary, const TmDemand *demand) {
  const TmValue *given = demand->tensor, *root = given;
  bool is_attribute = false;
  for (; root->a; root = root->a)
    is_attribute |= root->kind == TM_VALUE_FIELD && !tm_str_is(root->name, "grad");
  if (is_attribute && summary->has_self && given->a == root && root->number == 0 &&
      question->function->module->source->language == TM_PYTHON)
    offer_stores(question, demand);
  else if (is_attribute || root->kind != TM_VALUE_PARAMETER)
    offer_doubt(question, TM_DOUBT_ATTRIBUTE, given->place);
  else if (!tm_is_plausible(demand->bad, demand->use.rank))
    offer_doubt(question, TM_DOUBT_SHAPE, root->place);
  else
    offer(question,
          (TmSupply){
              {TM_FROM_OUTSIDE,
               .layouts = demand->bad & tm_layouts_of_rank(demand->use.rank ? demand->use.rank : 1),
               .place = root->place},
              NULL});
}

static bool key_is_below(const void *item, const void *key) {
  return ((const TmLink *)item)->key < *(const uint64_t *)key;
}

static void offer_caller(Question *question, const TmFunction *caller) {
  TmSupplier *supplier = question->supplier;
  const TmSummary *summary = tm_summary(supplier->summaries, caller);
  for (size_t i = tm_count_below(summary->links.at, summary->links.count, sizeof(TmLink),
                                 &question->key, key_is_below);
       i < summary->links.count && summary->links.at[i].key == question->key; i++) {
    const TmLink *link = &summary->links.at[i];
    if (link->callee != question->function) continue;
    TmSupply supply = link->origin.kind == TM_FROM_CALLER
                          ? tm_supply(supplier, caller, link->origin.key)
                          : (TmSupply){link->origin, NULL};
    if (gravity(&supply.origin) <= gravity(&question->supply.origin)) continue;
    supply.steps =
        tm_arena_copy(&supplier->arena, &(TmStep){link->call, supply.steps}, sizeof(TmStep));
    offer(question, supply);
  }
}

// Models split and transpose their activations all the time, but seldom make a vector with gaps.
static bool meets_everyday_tensors(const TmDemand *demand) {
  return demand->use.rank > 1 && demand->use.kind != TM_USE_VIEW &&
         demand->bad & (TM_OUTER_PERMUTED | TM_WIDE_ROWS | TM_OUTER_GAPS);
}

// A function that packs a tensor, or asks whether it is packed, is written for those that are not.
static bool expects_any_layout(const TmDemand *demand) {
  bool loses_packed_copy = demand->use.kind == TM_USE_LOST_WRITE && !demand->use.rank;
  return (demand->has_allocation && demand->use.is_expected) || loses_packed_copy ||
         demand->use.kind == TM_USE_DANGLING;
}

static void answer(void *context) {
  Question *question = context;
  const TmSummary *summary = tm_summary(question->supplier->summaries, question->function);
  const TmDemand *demand = NULL;
  TM_EACH_IN(each, summary->demands)
    if (each->key == question->key) demand = each;
  if (!demand) return;
  const TmCallers *callers = callers_of(question->supplier, question->function);
  // Code that allocates for a tensor means to take any, whatever its wrappers do.
  if (callers->is_entry || (callers->is_bound && demand->has_allocation &&
                            (!demand->use.is_rank_assumed || demand->use.is_expected)))
    offer_outside(question, summary, demand);
  if (callers->is_hidden) offer_doubt(question, TM_DOUBT_CALLERS, demand->tensor->place);
  TM_EACH(caller, callers->functions)
    if (question->supply.origin.kind < TM_FROM_OPERATION) offer_caller(question, *caller);
  const TmOrigin *best = &question->supply.origin;
  if ((expects_any_layout(demand) && best->kind == TM_FROM_UNDECIDED &&
       best->doubt != TM_DOUBT_EXAMINED && best->doubt != TM_DOUBT_OPERATOR) ||
      (is_unvouched(best) && callers->is_interface && meets_everyday_tensors(demand)) ||
      (is_foreign(best) && callers->is_interface && !demand->has_allocation &&
       demand->use.kind != TM_USE_VIEW))
    offer_outside(question, summary, demand);
  if (summary->has_unread_decorator && question->supply.origin.kind)
    question->supply =
        (TmSupply){{TM_FROM_UNDECIDED, TM_DOUBT_DECORATOR, .place = demand->tensor->place}, NULL};
}

// The questions of one circle reach each other, so they all get the answer of its first.
TmSupply tm_supply(TmSupplier *supplier, const TmFunction *function, uint64_t key) {
  TmAnswer *known =
      tm_memo(&supplier->memo, __func__, function, (TmStr){(const char *)&key, sizeof key});
  Question *question = (Question *)known->found;
  if (!question) {
    size_t outer_lowest = supplier->lowest;
    arrput(supplier->open, question = TM_NEW(&supplier->arena, Question));
    *question =
        (Question){supplier, function, key, .depth = supplier->lowest = arrlenu(supplier->open)};
    known->found = question;
    tm_go_deeper(supplier->summaries, answer, question);
    for (size_t depth = question->depth;
         supplier->lowest == depth && arrlenu(supplier->open) >= depth;) {
      Question *member = arrpop(supplier->open);
      offer(member, question->supply);
      member->depth = 0;
    }
    if (outer_lowest < supplier->lowest || !question->depth) supplier->lowest = outer_lowest;
  } else if (question->depth && question->depth < supplier->lowest) {
    supplier->lowest = question->depth;
  }
  return question->supply;
}

void tm_supplier_free(TmSupplier *supplier) {
  for (CallersOf *entry = supplier->callers; entry; entry = entry->next)
    arrfree(entry->callers.functions);
  arrfree(supplier->open);
  tm_memo_free(&supplier->memo);
  tm_arena_free(&supplier->arena);
}

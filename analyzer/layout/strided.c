// Whether the code shows an allocation's source to be an ordinary strided tensor.
#include "analyzer/layout/trace.h"

enum { MOST_STEPS = 200, MOST_FACTS_READ = 64 };

typedef struct {
  TmMoment moment;
  bool trusts_uses; // a use as strided counts, though it may lie on only some paths
  int steps;
} Query;

static bool is_used_as_strided(const TmValue *value, TmMoment moment) {
  const TmFact *fact = value->facts;
  for (int seen = 0; fact && seen < MOST_FACTS_READ; fact = fact->next, seen++)
    if (fact->kind == TM_FACT_USED_AS_STRIDED && tm_on_one_path(fact->from, moment)) return true;
  return false;
}

static bool is_strided(Query *query, const TmValue *value) {
  if (query->steps-- <= 0) return false;
  if (value->is_strided || tm_holds(value, TM_FACT_STRIDED, query->moment.time))
    return tm_may_be_tensor(value);
  if (query->trusts_uses && is_used_as_strided(value, query->moment)) return true;
  if (value->kind == TM_VALUE_NUMBER) return !value->of; // an operand
  if (value->kind == TM_VALUE_ITEMS) {
    for (uint32_t i = 0; i < value->count; i++)
      if (!is_strided(query, value->items[i])) return false;
    return !value->other || is_strided(query, value->other);
  }

  if (!value->of || !tm_may_be_tensor(value)) return false;
  return is_strided(query, value->of) && (!value->other || is_strided(query, value->other));
}

static bool find_not_sparse(TmValue *value, void *context) {
  Query *query = context;
  query->trusts_uses |= tm_holds(value, TM_FACT_NOT_SPARSE, query->moment.time);
  return !value->is_mixed && value->kind != TM_VALUE_CHOICE;
}

void tm_judge_kind(const TmUnit *unit, const TmSite *site, bool near_sparse, TmSiteFacts *facts) {
  Query query = {site->moment, !near_sparse, MOST_STEPS};
  // A test of `is_sparse` answers for that kind alone.
  if (near_sparse && !tm_unit_hints(unit, "mkldnn quantiz csr csc bsr bsc compressed"))
    tm_visit_sources(site->source, find_not_sparse, &query);
  facts->is_strided = tm_may_be_tensor(site->source) && is_strided(&query, site->result);
  const TmValue *lender = site->result->other;
  bool chooses_layout = lender && lender->place.node && lender->place.node->kind == TM_KEYWORD;
  facts->near_sparse = !facts->is_strided && (!query.trusts_uses || chooses_layout);
}

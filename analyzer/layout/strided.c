// Whether the code shows an allocation's source to be an ordinary strided tensor.
#include "analyzer/layout/trace.h"

enum { MOST_STEPS = 200, MOST_FACTS_READ = 64 };

// How far a use as a strided tensor counts.
typedef enum { NO_USE, USE_ON_EVERY_PATH, USE_ON_ANY_PATH } Trust;

typedef struct {
  TmMoment moment;
  Trust trust;
  int steps;
} Query;

static bool names(const TmUnit *unit, const char *hints) {
  TmAnswer *answer = tm_memo(unit->outline->memo, hints, unit, (TmStr){0});
  return answer->is_known
             ? answer->yes
             : tm_remember(answer, tm_unit_hints(unit, hints) || tm_str_hints(unit->owner, hints));
}

static bool names_sparse(const TmUnit *unit) {
  return names(unit, "sparse") ||
         tm_unit_has_word(unit, "coalesce is_coalesced crow_indices _indices _nnz");
}

// These two bear on `clone` alone: `*_like` fails on the one and is unchanged for the other.
static bool names_other_kinds(const TmUnit *unit) { return names(unit, "mkldnn quantiz"); }

bool tm_is_near_sparse(const TmUnit *unit) { return names_sparse(unit) || names_other_kinds(unit); }

static bool is_used_as_strided(const TmValue *value, const Query *query) {
  const TmFact *fact = value->facts;
  for (int seen = 0; fact && query->trust && seen < MOST_FACTS_READ; fact = fact->next, seen++)
    if (fact->kind == TM_FACT_USED_AS_STRIDED &&
        (query->trust == USE_ON_ANY_PATH
             ? tm_on_one_path(fact->from, query->moment)
             : fact->asserted && tm_always_passes(query->moment, fact->from)))
      return true;
  return false;
}

static bool is_strided(Query *query, const TmValue *value) {
  if (query->steps-- <= 0) return false;
  if (value->is_strided || tm_holds(value, TM_FACT_STRIDED, query->moment.time))
    return tm_may_be_tensor(value);
  if (is_used_as_strided(value, query)) return true;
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
  if (tm_holds(value, TM_FACT_NOT_SPARSE, query->moment.time)) query->trust = USE_ON_ANY_PATH;
  return !value->is_mixed && value->kind != TM_VALUE_CHOICE;
}

void tm_judge_kind(const TmUnit *unit, const TmSite *site, TmSiteFacts *facts) {
  Trust trust = site->is_clone && names_other_kinds(unit) ? NO_USE
                : names_sparse(unit)                      ? USE_ON_EVERY_PATH
                                                          : USE_ON_ANY_PATH;
  Query query = {site->moment, trust, MOST_STEPS};
  // A test of `is_sparse` answers for that layout alone.
  if (trust == USE_ON_EVERY_PATH && !names(unit, "csr csc bsr bsc compressed"))
    tm_visit_sources(site->source, find_not_sparse, &query);
  facts->is_strided = tm_may_be_tensor(site->source) && is_strided(&query, site->result);
  const TmValue *lender = site->result->other;
  bool chooses_layout = lender && lender->place.node && lender->place.node->kind == TM_KEYWORD;
  facts->near_sparse = !facts->is_strided && (query.trust != USE_ON_ANY_PATH || chooses_layout);
}

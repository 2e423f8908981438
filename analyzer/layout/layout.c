// Analyses a function in two passes: alone, and then with the callees that can still tell more.
#include "analyzer/layout/trace.h"

static const uint64_t FOLLOW_RESULT = 1ULL << 63;

static bool mark_followed(TmValue *value, void *unused) {
  (void)unused;
  value->is_followed = true;
  return value->kind != TM_VALUE_FRESH || !value->is_strided;
}

static bool find_followed(TmValue *value, void *found) {
  *(bool *)found |= value->is_followed;
  return !*(bool *)found && value->kind != TM_VALUE_SHAPE && value->kind != TM_VALUE_STRIDES &&
         value->kind != TM_VALUE_OPTIONS && value->kind != TM_VALUE_FRESH;
}

static bool is_followed(TmValue *value) {
  bool found = false;
  tm_visit_sources(value, find_followed, &found);
  return found;
}

// By node, the arguments of each call that bear on an open question; NULL if none does.
static uint64_t *choose_calls(TmTrace *t, const TmUnit *unit) {
  TM_EACH(each, t->sites) {
    const TmSite *site = *each;
    TmSiteFacts facts;
    tm_judge_kind(unit, site, &facts);
    bool is_at_risk =
        site->keeps_strides && tm_risk(site->source, site->moment.time, site->moment.time).origin;
    if (is_at_risk || (!facts.is_strided && !facts.near_sparse))
      tm_visit_sources(site->result, mark_followed, NULL);
  }
  const TmNode *root = unit->model->root;
  uint64_t *chosen = NULL;
  TM_EACH(call, t->calls) {
    uint64_t bits = call->result->is_followed ? FOLLOW_RESULT : 0;
    for (size_t i = 0; i < call->count; i++)
      if (is_followed(call->arguments[i])) bits |= i < 63 ? 1ULL << i : FOLLOW_RESULT;
    if (bits && !chosen) chosen = tm_alloc(root->size * sizeof *chosen);
    if (bits) chosen[call->node - root] |= bits;
  }
  return chosen;
}

// A site is met once for each way into its lambda, and must be harmless on all.
static void conclude(TmTrace *t, const TmUnit *unit) {
  TM_EACH(site, t->sites) {
    TmSiteFacts facts = {.hazard = tm_find_hazard(t, *site)};
    tm_judge_kind(unit, *site, &facts);
    const TmSiteFacts **known =
        &unit->model->layout[(*site)->result->place.node - unit->model->root];
    if (*known) {
      facts.is_strided &= (*known)->is_strided;
      facts.near_sparse |= (*known)->near_sparse;
      if ((*known)->hazard.kind) facts.hazard = (*known)->hazard;
    }
    *known = tm_arena_copy(&t->analysis->arena, &facts, sizeof facts);
  }
}

static void analyse(TmAnalysis *analysis, TmUnit *unit) {
  unit->model->layout =
      tm_arena_alloc(&analysis->arena, unit->model->root->size * sizeof(TmSiteFacts *));
  // The function's own slot stands for sites that the trace does not recognise.
  unit->model->layout[0] =
      tm_arena_copy(&analysis->arena, &(TmSiteFacts){.near_sparse = tm_is_near_sparse(unit)},
                    sizeof(TmSiteFacts));
  TmTrace trace = {.analysis = analysis};
  tm_trace_unit(&trace, unit);
  uint64_t *chosen = choose_calls(&trace, unit);
  if (chosen) {
    tm_trace_free(&trace);
    trace = (TmTrace){.analysis = analysis, .follow = chosen};
    tm_trace_unit(&trace, unit);
  }
  conclude(&trace, unit);
  tm_trace_free(&trace);
  free(chosen);
}

const TmSiteFacts *tm_site_facts(TmAnalysis *analysis, TmUnit *unit, const TmNode *call) {
  if (!unit->model->layout) analyse(analysis, unit);
  const TmSiteFacts *facts = unit->model->layout[call - unit->model->root];
  return facts ? facts : unit->model->layout[0];
}

// Judges the uses of an allocation that keeps its source's strides.
#include "analyzer/layout/trace.h"

enum { MOST_USES = 64, MOST_GROUP_EVENTS = 2000 };

// How a tensor stands to the allocation's source.
typedef struct {
  const TmSite *site;
  const TmValue *source;
  bool is_result, is_source; // shows that memory itself
  TmValue *copy;             // the first `contiguous` or `reshape` that it went through
  bool copies_source, copies_result;
} Kinship;

static const TmValue *without_aliases(const TmValue *value) {
  while (value->kind == TM_VALUE_ALIAS) value = value->of;
  return value;
}

static bool find_original(TmValue *value, void *context) {
  Kinship *kin = context;
  kin->copies_source |= value == kin->source;
  kin->copies_result |= value == kin->site->result;
  return value != kin->site->result && value->kind != TM_VALUE_FRESH &&
         value->kind != TM_VALUE_PERMUTED && !(value->kind == TM_VALUE_KEPT && value->site);
}

static bool find_kinship(TmValue *value, void *context) {
  Kinship *kin = context;
  kin->is_result |= value == kin->site->result;
  kin->is_source |= value == kin->source;
  if (value == kin->site->result || value == kin->source) return false;
  if (value->kind == TM_VALUE_PACKED || value->kind == TM_VALUE_RESHAPED) {
    if (!kin->copy) kin->copy = value;
    tm_visit_sources(value->of, find_original, kin);
  }
  return tm_shares_memory(value) || (value->kind == TM_VALUE_KEPT && !value->site);
}

static Kinship kinship(const TmSite *site, TmValue *tensor) {
  Kinship kin = {.site = site, .source = without_aliases(site->source)};
  if (tensor) tm_visit_sources(tensor, find_kinship, &kin);
  return kin;
}

// What else happens in the launch or call that uses the allocation.
typedef struct {
  const TmEvent *own_access; // the allocation's most telling one
  TmValue *packed_source;    // a copy of the source that is used there too
  TmValue *packed_in_step;   // any packed tensor that is read with the allocation's index
  bool source_is_raw, source_in_step, source_has_rows;
  bool source_is_unravelled; // a flat index is split into coordinates for its strides
  bool has_other_index, splits_index;
} Company;

static int weight(const TmEvent *access) {
  uint32_t terms = access->address->terms;
  return (terms & TM_TERM_SCALED ? 4 : 0) + (terms & TM_TERM_ROWS ? 2 : 0) +
         (terms & TM_TERM_UNIT ? 1 : 0);
}

static void meet(Company *company, const TmEvent *event, Kinship kin) {
  if (kin.copies_source && !kin.is_source) company->packed_source = kin.copy;
  company->source_is_raw |= kin.is_source && !kin.copy;
  if (event->kind != TM_EVENT_ACCESSED || !company->own_access ||
      !(event->address->terms & TM_TERM_VARIES))
    return;
  bool in_step = event->address->identity == company->own_access->address->identity;
  company->has_other_index |= !in_step;
  company->splits_index |= !in_step && event->address->terms & TM_TERM_SPLIT;
  company->source_is_unravelled |= kin.is_source && event->address->terms & TM_TERM_SCALED &&
                                   event->address->terms & TM_TERM_SPLIT;
  company->source_in_step |= in_step && kin.is_source;
  company->source_has_rows |= kin.is_source && event->address->terms & TM_TERM_ROWS;
  if (in_step && kin.copy && !event->writes && !kin.copies_result && !kin.is_source &&
      kin.copy->of->kind != TM_VALUE_PART)
    company->packed_in_step = kin.copy;
}

static Company company_of(const TmTrace *t, const TmSite *site, const TmUse *use) {
  Company company = {0};
  uint32_t group = t->events[use->event].group;
  int seen = 0;
  for (const TmUse *other = site->uses; other && seen++ < MOST_GROUP_EVENTS; other = other->next) {
    const TmEvent *event = &t->events[other->event];
    if (event->kind == TM_EVENT_ACCESSED && event->group == group && other->copy == use->copy &&
        (!company.own_access || weight(event) > weight(company.own_access)))
      company.own_access = event;
  }
  size_t first = t->groups[group].first_event;
  if (use->event > first + MOST_GROUP_EVENTS / 2) first = use->event - MOST_GROUP_EVENTS / 2;
  for (size_t i = first; i < arrlenu(t->events) && i < first + MOST_GROUP_EVENTS; i++) {
    const TmEvent *event = &t->events[i];
    bool touches_memory = event->kind != TM_EVENT_WRITTEN && event->kind != TM_EVENT_MERGED;
    if (event->group == group && touches_memory &&
        tm_on_one_path(event->moment, t->events[use->event].moment))
      meet(&company, event, kinship(site, event->tensor));
  }
  return company;
}

static TmHazard hazard_at(TmHazardKind kind, const TmEvent *event, const TmValue *copy) {
  return (TmHazard){.kind = kind,
                    .copy = copy ? copy->place : (TmPlace){0},
                    .call = event->call,
                    .use = event->place};
}

// A kernel was given strides, and multiplies its indices by them.
static TmHazard judge_strides(const TmSite *site, const Company *company, TmRisk risk) {
  const TmValue *address = company->own_access->address;
  Kinship owner = kinship(site, address->stride_of);
  if (owner.copy && !owner.is_source && (owner.copies_result || owner.copies_source))
    return hazard_at(TM_HAZARD_WRONG_STRIDES, company->own_access, owner.copy);
  bool lacks_innermost = address->terms & TM_TERM_UNIT && !(address->terms & TM_TERM_OPAQUE);
  if (lacks_innermost && !risk.layout_tested && !site->result->layout_tested &&
      (owner.is_result || owner.is_source))
    return hazard_at(TM_HAZARD_SOME_STRIDES, company->own_access, NULL);
  return (TmHazard){0};
}

// Whether the kernel gives meaning to an element's position, rather than walking in step.
static bool is_positional(const TmTrace *t, const Company *company) {
  const TmEvent *access = company->own_access;
  if (access->address->terms & TM_TERM_ROWS)
    return company->has_other_index || t->groups[access->group].reduces;
  return company->source_in_step
             ? company->splits_index
             : company->source_has_rows && access->address->terms & TM_TERM_UNIT &&
                   !(access->address->terms & TM_TERM_SPLIT) && !t->groups[access->group].reduces;
}

static TmHazard judge_memory(const TmTrace *t, const TmSite *site, const TmEvent *event,
                             const Company *company, TmRisk risk) {
  const TmEvent *access = company->own_access;
  if (access && access->address->terms & TM_TERM_SCALED) return judge_strides(site, company, risk);
  if (site->result->strides_read || site->result->layout_tested) return (TmHazard){0};
  // The source's strides may serve both, unless the allocation's own index shows that they do not.
  if (without_aliases(site->source)->strides_read) {
    bool ignores_them = access && !(access->address->terms & TM_TERM_OPAQUE) &&
                        !risk.layout_tested &&
                        (access->address->terms & TM_TERM_ROWS || company->source_is_unravelled);
    return ignores_them ? hazard_at(TM_HAZARD_ROW_MAJOR, access, NULL) : (TmHazard){0};
  }
  if (access && !(access->address->terms & TM_TERM_VARIES)) return (TmHazard){0};
  if (company->packed_source)
    return hazard_at(TM_HAZARD_INPUT_PACKED, event, company->packed_source);
  if (risk.layout_tested) return (TmHazard){0};
  if (company->packed_in_step)
    return hazard_at(TM_HAZARD_INPUT_PACKED, event, company->packed_in_step);
  if (access ? is_positional(t, company) : event->has_shape)
    return hazard_at(TM_HAZARD_ROW_MAJOR, access ? access : event, NULL);
  return (TmHazard){0};
}

// Handing over a copy of memory that holds nothing yet can only be meant to fill it.
static bool writes_to_copy(const TmTrace *t, const TmSite *site, const TmUse *use) {
  const TmEvent *event = &t->events[use->event];
  if (event->kind != TM_EVENT_HANDED) return event->writes;
  bool is_written = site->result->is_written;
  int seen = 0;
  for (const TmUse *other = site->uses; other && seen++ < MOST_GROUP_EVENTS; other = other->next) {
    const TmEvent *earlier = &t->events[other->event];
    if (earlier->kind == TM_EVENT_ACCESSED && earlier->group == event->group)
      return false; // the access tells
    is_written |= other->event < use->event && !other->copy && earlier->kind <= TM_EVENT_WRITTEN;
  }
  return !is_written && site->result->last_read > event->moment.time;
}

static bool loses_write(const TmTrace *t, const TmSite *site, const TmUse *use) {
  uint32_t time = t->events[use->event].moment.time;
  return !use->is_indirect && writes_to_copy(t, site, use) && use->copy->last_read < time &&
         site->result->last_read > time;
}

// Code that views the source, or demands it contiguous, fails on it anyway.
static bool source_meets(const TmTrace *t, const TmSite *site, TmEventKind kind, size_t near) {
  size_t first = near > MOST_GROUP_EVENTS / 2 ? near - MOST_GROUP_EVENTS / 2 : 0;
  for (size_t i = first; i < arrlenu(t->events) && i < first + MOST_GROUP_EVENTS; i++) {
    if (t->events[i].kind != kind) continue;
    Kinship kin = kinship(site, t->events[i].tensor);
    if (kin.is_source && !kin.is_result) return true;
  }
  return false;
}

static TmHazard judge_use(const TmTrace *t, const TmSite *site, const TmUse *use, TmRisk risk) {
  const TmEvent *event = &t->events[use->event];
  TmHazard hazard = {0};
  bool is_careless = !use->copy && !risk.layout_tested;
  if (event->kind == TM_EVENT_MERGED) {
    if (is_careless && !source_meets(t, site, TM_EVENT_MERGED, use->event))
      hazard = hazard_at(TM_HAZARD_VIEW_THROWS, event, NULL);
  } else if (event->kind == TM_EVENT_REQUIRED) {
    if (is_careless && !use->is_indirect) hazard = hazard_at(TM_HAZARD_REJECTED, event, NULL);
    hazard.input_needs_packing =
        hazard.kind && source_meets(t, site, TM_EVENT_REQUIRED, use->event);
  } else if (use->copy ? loses_write(t, site, use)
                       : event->kind != TM_EVENT_WRITTEN && !use->is_indirect) {
    Company company = event->kind == TM_EVENT_WRITTEN ? (Company){0} : company_of(t, site, use);
    hazard = use->copy ? hazard_at(TM_HAZARD_WRITE_LOST, event, use->copy)
                       : judge_memory(t, site, event, &company, risk);
    hazard.input_needs_packing =
        company.source_is_raw &&
        (!without_aliases(site->source)->strides_read || hazard.kind == TM_HAZARD_SOME_STRIDES);
  }
  return hazard;
}

TmHazard tm_find_hazard(TmTrace *t, const TmSite *site) {
  if (!site->keeps_strides || site->result->maybe_checked) return (TmHazard){0};
  int seen = 0;
  for (const TmUse *use = site->uses; use && seen++ < MOST_USES; use = use->next) {
    TmRisk risk = tm_risk(site->source, site->moment.time, t->events[use->event].moment.time);
    TmHazard hazard = risk.origin ? judge_use(t, site, use, risk) : (TmHazard){0};
    if (!hazard.kind) continue;
    hazard.origin = risk.origin->place;
    hazard.is_permuted = risk.origin->kind == TM_VALUE_PERMUTED;
    // Code that packs this very input expects it in any layout.
    bool expects_strides =
        hazard.kind == TM_HAZARD_INPUT_PACKED && company_of(t, site, use).packed_source;
    return hazard.is_permuted || !tm_is_shielded(t->analysis, risk.origin, expects_strides)
               ? hazard
               : (TmHazard){0};
  }
  return (TmHazard){0};
}

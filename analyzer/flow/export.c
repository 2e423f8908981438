// Writes a function's summary: it settles each need as far as the function alone can, and copies
// the part of the graph that callers will need.
#include "analyzer/flow/evidence.h"

enum { MOST_RESULT_VALUES = 400, MOST_ACCESSES = 512, MOST_BESIDE = 48, DEEPEST_COPY = 48 };

typedef struct {
  TmFlow *flow;
  TmArena *arena;
  uint32_t values, limit;
  TmDemand *demands; // stb_ds arrays
  TmClaim *claims;
  TmLink *links;
  TmMemo seen;
  bool is_adapter;
} Export;

static TmValue *copy_value(Export *out, TmValue *value, uint32_t time, int depth);

// A summary's values are numbered in `born`.
static TmValue *new_copy(Export *out, TmValue model) {
  model.born = out->values++;
  model.last_use = model.times[0] = model.times[1] = 0;
  model.past = NULL;
  model.fields = NULL;
  model.waiting = NULL;
  model.copy = NULL;
  model.is_loop = model.is_blank = model.is_temporary = model.is_written = model.is_read = false;
  return memcpy(tm_arena_reserve(out->arena, sizeof model), &model, sizeof model);
}

static TmValue *copy_terms(Export *out, TmValue *value, uint32_t time, int depth) {
  const TmTerms *terms = tm_terms(out->flow, value);
  TmTerms *copy = tm_arena_copy(out->arena, terms, sizeof *terms + terms->count * sizeof(TmTerm));
  for (TmTerm *term = copy->at; term < copy->at + copy->count; term++)
    for (int i = 0; i < term->count; i++)
      term->factors[i] = copy_value(out, term->factors[i], time, depth + 1);
  return new_copy(out, (TmValue){TM_VALUE_TERMS, .facts = TM_NOTHING_KNOWN, .hash = value->hash,
                                 .terms = copy, .place = value->place});
}

static TmValue *unknown_copy(Export *out, const TmValue *value, TmDoubt doubt) {
  return new_copy(out,
                  (TmValue){TM_VALUE_UNKNOWN, .is_vague = true, .is_tensor = value->is_tensor,
                            .number = doubt, .facts = TM_NOTHING_KNOWN, .place = value->place});
}

// What is known of a value at `time` goes into a node of its own, since a given value is the
// caller's.
static TmValue *copy_with_facts(Export *out, TmValue *value, uint32_t time, int depth) {
  TmValue *copy = copy_value(out, value, time, depth);
  TmFacts facts = tm_facts_at(value, time) | TM_MAY_BE_TRUE | TM_MAY_BE_FALSE;
  if (!tm_may_be_tensor(value) || copy->kind == TM_VALUE_TERMS ||
      (copy->facts & facts) == copy->facts)
    return copy;
  return new_copy(out, (TmValue){TM_VALUE_DERIVED, .role = TM_ROLE_SAME,
                                 .is_tensor = value->is_tensor, .a = copy, .facts = facts});
}

static void copy_parts(Export *out, const TmValue *value, TmValue *copy, uint32_t time, int depth) {
  bool is_choice = value->kind == TM_VALUE_CHOICE,
       is_bare = tm_is_given(value) || value->kind == TM_VALUE_TEST;
  if (value->a)
    copy->a = (is_bare ? copy_value : copy_with_facts)(
        out, value->a, is_choice ? value->times[0] : time, depth + 1);
  copy->b = value->b && !tm_is_given(value)
                ? copy_with_facts(out, value->b, is_choice ? value->times[1] : time, depth + 1)
                : NULL;
  if (value->kind == TM_VALUE_LIST) {
    copy->items = tm_arena_reserve(out->arena, value->number * sizeof *copy->items);
    for (int i = 0; i < value->number; i++)
      copy->items[i] = copy_with_facts(out, value->items[i], time, depth + 1);
  } else if (value->kind == TM_VALUE_CODE || value->kind == TM_VALUE_OBJECT) {
    copy->meaning =
        value->meaning ? tm_arena_copy(out->arena, value->meaning, sizeof *value->meaning) : NULL;
  } else if (!tm_may_be_copy(value)) {
    copy->node = NULL;
  }
  for (const TmField *field = value->fields; field && !tm_is_given(value); field = field->next) {
    if (!field->value || field->value == field->initial) continue;
    TmField kept = {field->name, copy_with_facts(out, field->value, time, depth + 1),
                    .next = copy->fields};
    kept.name.at = tm_copy(out->arena, kept.name);
    copy->fields = tm_arena_copy(out->arena, &kept, sizeof kept);
  }
}

static TmValue *copy_value(Export *out, TmValue *value, uint32_t time, int depth) {
  static TmValue in_progress;
  // A cycle is cut at its loop's first turn.
  if (value->copy == &in_progress)
    return value->is_loop ? copy_value(out, value->a, time, depth + 1)
                          : unknown_copy(out, value, TM_DOUBT_LIMIT);
  if (value->copy) return value->copy;
  if (!tm_is_given(value) && (out->values >= out->limit || depth > DEEPEST_COPY))
    return unknown_copy(out, value, TM_DOUBT_LIMIT);
  if (value->kind == TM_VALUE_CLOSURE) return unknown_copy(out, value, TM_DOUBT_SOURCE);
  if (value->kind == TM_VALUE_TERMS ||
      (!value->is_tensor && (tm_is_arithmetic(value) || (value->is_loop && value->is_number))))
    return value->copy = copy_terms(out, value, time, depth);
  TmValue model = *value;
  model.terms = NULL;
  if (model.kind == TM_VALUE_CHOICE) model.number = 0;
  model.name.at = model.name.len ? tm_copy(out->arena, model.name) : NULL;
  model.facts = tm_is_given(value) ? TM_NOTHING_KNOWN : tm_facts_at(value, value->born);
  if (value->kind == TM_VALUE_GRADIENT || value->kind == TM_VALUE_INPUT)
    model.kind = TM_VALUE_UNKNOWN, model.number = TM_DOUBT_SOURCE;
  TmValue *copy = new_copy(out, model);
  value->copy = &in_progress;
  copy_parts(out, value, copy, time, depth);
  return value->copy = copy;
}

static uint64_t hash_given(const TmValue *given) {
  uint64_t hash = 0;
  for (; given; given = given->a)
    hash = hash * 0x9E3779B97F4A7C15ULL + tm_name_hash(given->name) + (uint32_t)given->number;
  return hash;
}

// Whether this is the first time that it is asked about these bytes.
static bool is_new(Export *out, const char *question, const void *bytes, size_t size) {
  TmAnswer *answer = tm_memo(&out->seen, question, NULL, (TmStr){bytes, size});
  return !answer->is_known && tm_remember(answer, true);
}

static uint64_t add_demand(Export *out, const TmNeed *need, const TmFound *found,
                           const TmModule *claimed_in) {
  TmValue *partner = need->partner ? tm_memory_of(need->partner) : NULL;
  if (partner && (!tm_is_given(partner) || tm_memory_of(need->tensor) != found->root))
    partner = NULL;
  TmDemand demand = {.bad = found->origin.layouts,
                     .bad_if_same = need->bad_if_same,
                     .claimed_in = claimed_in,
                     .use = need->use,
                     .has_allocation =
                         found->allocation || (need->demand && need->demand->has_allocation)};
  if (found->rank > demand.use.rank && (found->rank > 1 || demand.use.rank))
    demand.use.rank = found->rank;
  demand.use.is_rank_assumed =
      found->rank < 2 && (demand.use.is_rank_assumed || (found->allocation && !demand.use.rank));
  if (found->allocation && !demand.use.rank) demand.use.rank = 2;
  demand.use.is_behind_decorator |= out->flow->summary.has_unread_decorator;
  demand.use.is_paired &= !partner;
  demand.use.is_reshaped |= found->is_reshaped;
  demand.use.is_resized |= found->is_resized;
  demand.use.is_expected |=
      found->allocation && (found->root->is_packed_somewhere || found->root->is_tested);
  uint64_t parts[] = {hash_given(found->root),
                      hash_given(partner),
                      demand.bad,
                      demand.use.rank > 3 ? 3 : demand.use.rank - demand.use.is_rank_assumed,
                      claimed_in != NULL,
                      demand.has_allocation,
                      2 * demand.use.kind + demand.use.suits_matrices};
  demand.key = tm_name_hash((TmStr){(const char *)parts, sizeof parts});
  if (!is_new(out, "demand", &demand.key, sizeof demand.key)) return demand.key;
  demand.tensor = copy_value(out, found->root, 0, 0);
  demand.partner = partner ? copy_value(out, partner, 0, 0) : NULL;
  arrput(out->demands, demand);
  return demand.key;
}

static uint32_t identity(TmValue *tensor) {
  tensor = tm_memory_of(tensor);
  while (tensor->kind == TM_VALUE_DERIVED && !tm_is_allocation(tensor))
    tensor = tm_memory_of(tensor->a);
  return tm_is_given(tensor) ? (uint32_t)hash_given(tensor)
                             : tensor->place.span.start * 31 + tensor->kind;
}

static void add_claim(Export *out, const TmNeed *need, const TmFound *found, TmOrigin origin) {
  const TmValue *allocation = found->allocation;
  TmClaim claim = {need->use,
                   origin,
                   allocation ? allocation->place : need->site,
                   allocation ? (TmStr){0} : need->name,
                   need->call,
                   allocation ? allocation->place.span.start : identity(need->tensor),
                   identity(found->root),
                   allocation,
                   false,
                   allocation ? allocation->is_buried : need->is_buried};
  claim.use.is_reshaped |= found->is_reshaped;
  if (found->rank > claim.use.rank && found->rank > 1) claim.use.rank = found->rank;
  if (allocation && !claim.use.rank) claim.use.rank = 2;
  uint64_t parts[] = {claim.tensor,
                      claim.use.kind,
                      origin.kind,
                      origin.key,
                      origin.layouts,
                      claim.is_allocation,
                      claim.use.kind == TM_USE_DANGLING || claim.use.kind == TM_USE_VIEW
                          ? claim.site.span.start
                          : 0};
  if (claim.site.module != out->flow->module || !is_new(out, "claim", parts, sizeof parts)) return;
  if (claim.use.kind == TM_USE_VIEW) claim.use.is_written = tm_memory_of(need->tensor)->is_written;
  if (claim.name.len) claim.name.at = tm_copy(out->arena, claim.name);
  arrput(out->claims, claim);
}

// A call that makes a layout which another file cannot handle is a bug of its own. The finding over
// there shows only one way in, and may lie in a baseline or outside what is checked.
static bool breaks_other_file(const Export *out, const TmNeed *need, const TmOrigin *origin) {
  return (origin->kind == TM_FROM_GRADIENT ||
          (origin->kind == TM_FROM_OPERATION && tm_moves(origin->effect))) &&
         need->use.kind <= TM_USE_LENT && !need->use.is_behind_decorator &&
         !need->demand->has_allocation && need->demand->claimed_in != out->flow->module;
}

// The need, if any, that a callee has of this tensor and reports itself.
static TmAnswer *misread_source(Export *out, uint32_t tensor) {
  return tm_memo(&out->seen, __func__, NULL, (TmStr){(const char *)&tensor, sizeof tensor});
}

static void settle(Export *out, const TmNeed *need, TmFound *found) {
  const TmDemand *demand = need->demand;
  TmOrigin origin = tm_weigh_origin(need, found);
  if ((demand && demand->has_allocation) || need->use.kind == TM_USE_DANGLING ||
      need->use.kind == TM_USE_LOST_FLAG)
    found->allocation = NULL;
  bool is_own = !demand || !demand->claimed_in || found->allocation;
  // A check that throws is no bug, unless the project itself trips it.
  bool is_check = need->use.kind >= TM_USE_OVERLAP && is_own;
  if (is_own && ((is_check && !found->allocation && origin.kind != TM_FROM_GRADIENT) ||
                 ((out->is_adapter || need->belongs_to_caller) && !found->allocation))) {
    if (origin.kind == TM_FROM_CALLER) add_demand(out, need, found, NULL);
    return;
  }
  if (origin.kind == TM_FROM_CALLER)
    origin.key = add_demand(out, need, found, is_own ? out->flow->module : demand->claimed_in);
  if (is_own || breaks_other_file(out, need, &origin)) add_claim(out, need, found, origin);
  if (is_own) return;
  if (need->use.kind <= TM_USE_LENT && origin.kind > TM_FROM_UNDECIDED)
    misread_source(out, identity(found->root))->found = need;
  uint64_t parts[] = {(uintptr_t)need->callee, demand->key, origin.kind, origin.key};
  if (is_new(out, "link", parts, sizeof parts))
    arrput(out->links, ((TmLink){need->callee, demand->key, origin, need->call}));
}

// A check of an allocation adds nothing to the same call's check of its source.
static bool is_source_rejected(const TmFlow *flow, const TmNeed *need, const TmFound *found) {
  if (need->use.kind != TM_USE_REJECTED || !found->allocation) return false;
  TM_EACH(other, flow->needs)
    if (other->use.kind == TM_USE_REJECTED &&
        tm_plain(other->tensor) == tm_plain(found->allocation->a))
      return true;
  return false;
}

static void settle_needs(Export *out) {
  TmFound *found = NULL;
  TM_EACH(need, out->flow->needs) {
    TM_CLEAR(found);
    bool may_match = tm_partner_may_match(need);
    // A matrix has no dimension between its row stride and its last.
    if (need->use.kind == TM_USE_SOME_STRIDES &&
        tm_known_rank(tm_facts_at(need->tensor, need->time)) == 2)
      need->bad &= TM_LAST_STRIDE_NOT_1;
    tm_find_origins(need->tensor, need->bad, need->use.kind, need->time, &found);
    TM_EACH(each, found) {
      if (may_match && each->origin.kind == TM_FROM_OPERATION)
        each->origin = (TmOrigin){TM_FROM_UNDECIDED, TM_DOUBT_SHAPE, .place = each->origin.place};
      if (!is_source_rejected(out->flow, need, each)) settle(out, need, each);
    }
  }
  arrfree(found);
  TM_EACH(claim, out->claims) {
    const TmNeed *need = claim->is_allocation ? misread_source(out, claim->source)->found : NULL;
    claim->source_is_misread = need;
    if (need) claim->use.is_written = need->use.is_written;
  }
}

static TmValue *copy_beside(Export *out, TmValue *beside) {
  if (beside->copy) return beside->copy;
  TmValue **items = NULL;
  for (int i = 0; i < beside->number && arrlen(items) < MOST_BESIDE; i++) {
    TmValue *item = beside->items[i];
    if (!item->is_tensor && item->kind != TM_VALUE_POINTER &&
        (tm_is_given(item) || tm_is_arithmetic(item) || item->kind == TM_VALUE_TERMS ||
         item->kind == TM_VALUE_SIZE))
      arrput(items, item);
  }
  beside->copy = copy_value(out, tm_list(out->flow, items, arrlenu(items), NULL), UINT32_MAX, 0);
  arrfree(items);
  return beside->copy;
}

static TmAccess *copy_accesses(Export *out) {
  TmAccess *accesses = NULL;
  TM_EACH(timed, out->flow->accesses) {
    TmAccess access = timed->access;
    const TmTerms *terms = tm_terms(out->flow, access.address);
    bool has_given_base = false, has_pointer = false;
    uint64_t parts[] = {access.address->hash, access.is_written, !access.beside, 0};
    for (const TmTerm *term = terms->at; term < terms->at + terms->count; term++) {
      const TmValue *base = tm_base_of(term);
      has_given_base |= base && tm_is_given(base) && !base->is_tensor;
      has_pointer |= base && base->kind == TM_VALUE_POINTER;
      parts[3] = parts[3] * 31 + term->varies + 2 * term->is_sized;
      for (int i = 0; i < term->count; i++)
        parts[3] = parts[3] * 0x9E3779B97F4A7C15ULL + (uintptr_t)term->factors[i];
    }
    if (!has_given_base || has_pointer || arrlen(accesses) == MOST_ACCESSES ||
        !is_new(out, "access", parts, sizeof parts))
      continue;
    out->limit = out->values + MOST_RESULT_VALUES;
    access.address = copy_terms(out, access.address, timed->time, 0);
    if (access.beside) access.beside = copy_beside(out, access.beside);
    arrput(accesses, access);
  }
  return accesses;
}

static TmOutcomeOfGiven *copy_outcomes(Export *out) {
  TmOutcomeOfGiven *outcomes = NULL;
  TmFlow *flow = out->flow;
  // Copying can read more fields.
  for (size_t i = 0; i < arrlenu(flow->givens); i++) {
    TmGiven given = flow->givens[i];
    TmFacts facts = given.at_exit & TM_ANY_RANK ? given.at_exit : TM_NOTHING_KNOWN;
    if (flow->is_async || flow->summary.has_unread_decorator || flow->is_wrapped)
      facts |= TM_MAY_BE_SPARSE;
    // A wrapper that packs gives the function a copy.
    if (flow->first_packed != SIZE_MAX) facts |= TM_ANY_LAYOUT | TM_UNEXAMINED;
    if (facts == TM_NOTHING_KNOWN && !given.stored && !given.given->is_written) continue;
    out->limit = out->values + MOST_RESULT_VALUES / 4;
    TmOutcomeOfGiven outcome = {copy_value(out, given.given, 0, 0), facts,
                                given.stored ? copy_with_facts(out, given.stored, given.time, 0)
                                             : NULL,
                                given.given->is_written};
    arrput(outcomes, outcome);
  }
  return outcomes;
}

static int compare_words(const void *left, const void *right) {
  uintptr_t a = *(const uintptr_t *)left, b = *(const uintptr_t *)right;
  return (a > b) - (a < b);
}

static int compare_sites(const void *left, const void *right) {
  const TmSite *a = *(TmSite *const *)left, *b = *(TmSite *const *)right;
  if (a->offset != b->offset) return a->offset < b->offset ? -1 : 1;
  return (a->is_strided + a->is_made_so) - (b->is_strided + b->is_made_so);
}

// A site that is reached in several ways must be strided on each.
static uint32_t *strided_sites(TmFlow *flow, bool only_made_so) {
  uint32_t *offsets = NULL;
  TM_SORT(flow->sites, compare_sites);
  TM_EACH(site, flow->sites)
    if ((only_made_so ? (*site)->is_made_so : (*site)->is_strided) &&
        (site == flow->sites || site[-1]->offset != (*site)->offset))
      arrput(offsets, (*site)->offset);
  return offsets;
}

static const TmFunction **without_repeats(const TmFunction **functions) {
  TM_SORT(functions, compare_words);
  size_t kept = 0;
  TM_EACH(function, functions)
    if (!kept || functions[kept - 1] != *function) functions[kept++] = *function;
  if (functions) arrsetlen(functions, kept);
  return functions;
}

static int compare_links(const void *left, const void *right) {
  const TmLink *a = left, *b = right;
  if (a->key != b->key) return a->key < b->key ? -1 : 1;
  if (a->call.span.start != b->call.span.start)
    return a->call.span.start < b->call.span.start ? -1 : 1;
  return a->origin.kind != b->origin.kind
             ? a->origin.kind - b->origin.kind
             : (a->origin.key > b->origin.key) - (a->origin.key < b->origin.key);
}

// A macro, or a function that describes one tensor in a library's own type, has no tensor of its
// own: what it needs is its callers' to mend.
static bool is_adapter(const TmFlow *flow) {
  const TmFunction *function = flow->function;
  const TmValue *result = flow->frame->result;
  return function->kind == TM_UNIT_MACRO ||
         (function->returns_object && function->most_arguments <= 3 &&
          __builtin_popcount(function->tensor_parameters) == 1 && result && !result->is_tensor);
}

TmSummary *tm_export(TmFlow *flow) {
  Export out = {flow, tm_arena_for(flow->summaries, flow->summary.asked),
                .limit = MOST_RESULT_VALUES, .is_adapter = is_adapter(flow)};
  TmSummary *summary = tm_arena_copy(out.arena, &flow->summary, sizeof *summary);
  summary->parameters.at = tm_arena_copy(out.arena, summary->parameters.at,
                                         summary->parameters.count * sizeof(TmFormal));
  const TmFrame *frame = flow->frame;
  if (frame->result && !flow->is_async)
    summary->result = copy_with_facts(&out, frame->result, frame->result_time, 0);
  settle_needs(&out);
  TmOutcomeOfGiven *outcomes = copy_outcomes(&out);
  TmAccess *accesses = copy_accesses(&out);
  uint32_t *sites = strided_sites(flow, false), *dense = strided_sites(flow, true);
  TM_SORT(out.links, compare_links);
  flow->callees = without_repeats(flow->callees);
  flow->mentioned = without_repeats(flow->mentioned);
  TM_KEEP_SLICE(out.arena, summary->outcomes, outcomes);
  TM_KEEP_SLICE(out.arena, summary->accesses, accesses);
  TM_KEEP_SLICE(out.arena, summary->demands, out.demands);
  TM_KEEP_SLICE(out.arena, summary->claims, out.claims);
  TM_KEEP_SLICE(out.arena, summary->links, out.links);
  TM_KEEP_SLICE(out.arena, summary->callees, flow->callees);
  TM_KEEP_SLICE(out.arena, summary->mentioned, flow->mentioned);
  TM_KEEP_SLICE(out.arena, summary->strided_sites, sites);
  TM_KEEP_SLICE(out.arena, summary->dense_sites, dense);
  summary->value_count = out.values;
  arrfree(outcomes);
  arrfree(accesses);
  arrfree(sites);
  arrfree(dense);
  arrfree(out.demands);
  arrfree(out.claims);
  arrfree(out.links);
  tm_memo_free(&out.seen);
  return summary;
}

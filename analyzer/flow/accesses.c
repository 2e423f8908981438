// Kernels state their needs by how they compute addresses. A factor that is the tensor's own stride
// needs nothing, a size or a constant needs packing, and another tensor's stride needs equal
// strides.
#include "analyzer/flow/flow.h"

// One tensor's part in one access.
typedef struct {
  const TmTimedAccess *access;
  TmValue *pointer, *tensor;
  const TmValue *lender;        // another tensor's stride
  const TmValue *kin;           // the stride of a tensor that has the same ones if both are dense
  TmDimensions strides;         // its own that are used
  bool has_own, has_any_stride; // the second for a stride whose dimension we do not know
  bool has_exact;               // one of them is not only a relative's
  bool moves;                   // it reaches more than one element
  bool has_bare_term, has_sized_term, is_murky;
  bool is_described;    // a library gets something that was made from it, and may hold its strides
  bool has_scaled_term; // an index times a number that the caller gives, such as a width
  uint32_t signature;
} Reading;

static bool read_stride(Reading *reading, const TmValue *stride) {
  TmKinship kinship = tm_kinship(reading->tensor, stride->a);
  if (!kinship) return false;
  if (kinship == TM_SAME_IF_DENSE) reading->kin = stride;
  reading->has_own = true;
  reading->has_exact |= kinship == TM_SAME_STRIDES;
  int dimension = stride->number;
  if (dimension > TM_MOST_RANK || dimension < -TM_MOST_RANK)
    reading->has_any_stride = true;
  else if (dimension < 0)
    reading->strides.from_last |= 1 << (-dimension - 1);
  else
    reading->strides.from_first |= 1 << dimension;
  return true;
}

static void read_offset(Reading *reading, const TmTerms *terms) {
  const TmValue *optional_lender = NULL;
  bool has_optional_bare = false, is_one_of_several = false;
  for (const TmTerm *term = terms->at; term < terms->at + terms->count; term++) {
    const TmValue *base = tm_base_of(term), *foreign = NULL;
    is_one_of_several |= base && base->kind == TM_VALUE_POINTER && base != reading->pointer;
    if (base && base->kind == TM_VALUE_POINTER) continue;
    bool is_own = false, has_given = false;
    for (int i = 0; i < term->count; i++) {
      const TmValue *factor = term->factors[i];
      has_given |= factor->kind == TM_VALUE_FIELD || factor->kind == TM_VALUE_ELEMENT;
      if (factor->kind != TM_VALUE_STRIDE) continue;
      if (read_stride(reading, factor))
        is_own = true;
      else
        foreign = factor;
    }
    reading->moves = true;
    if (foreign && !is_own) *(term->is_optional ? &optional_lender : &reading->lender) = foreign;
    if (foreign || is_own || !term->varies) continue;
    *(term->is_optional ? &has_optional_bare : &reading->has_bare_term) = true;
    reading->has_sized_term |= term->is_sized;
    reading->has_scaled_term |= term->is_scaled && term->count;
    reading->is_murky |= term->is_murky || has_given;
  }
  // A term that only one path adds may stand in for a stride that the other path uses.
  if (reading->has_own && is_one_of_several) reading->lender = NULL;
  if (reading->has_own) return;
  if (!reading->lender) reading->lender = optional_lender;
  reading->has_bare_term |= has_optional_bare;
}

static void read_beside(TmFlow *flow, Reading *reading, const TmValue *beside) {
  const TmValue *kin = reading->kin;
  reading->moves = reading->has_bare_term = true;
  for (int i = 0; i < beside->number; i++) {
    const TmValue *item = beside->items[i];
    reading->is_described |= item->kind == TM_VALUE_UNKNOWN && item->described &&
                             tm_kinship(item->described, reading->tensor);
    const TmTerms *terms = beside->items[i]->is_tensor ? NULL : tm_terms(flow, beside->items[i]);
    for (uint32_t t = 0; terms && t < terms->count; t++) {
      reading->has_sized_term |= terms->at[t].is_sized;
      for (int k = 0; k < terms->at[t].count; k++)
        if (terms->at[t].factors[k]->kind == TM_VALUE_STRIDE)
          read_stride(reading, terms->at[t].factors[k]);
    }
  }
  // Given a tensor's own strides too, the code is taken to use those.
  if (reading->has_exact) reading->kin = kin;
}

// `mention` is a pointer or a stride: the need is of its tensor, and is reported where it stands.
static void need_of(TmFlow *flow, const Reading *reading, const TmValue *mention, TmNeed wanted) {
  wanted.tensor = mention->a;
  wanted.site = mention->place;
  wanted.name = mention->name;
  wanted.is_buried = mention->is_buried;
  wanted.time = reading->access->time;
  wanted.call = reading->access->call;
  wanted.use.place = reading->access->access.place;
  wanted.use.is_opaque = reading->access->access.beside;
  wanted.use.is_written = tm_plain(wanted.tensor)->is_written;
  tm_need(flow, wanted);
}

static void need(TmFlow *flow, const Reading *reading, TmNeed wanted) {
  need_of(flow, reading, reading->pointer, wanted);
}

static void need_equal_strides(TmFlow *flow, const Reading *reading) {
  const TmValue *lender = reading->lender;
  need(flow, reading,
       (TmNeed){.partner = lender->a,
                .bad = TM_NOT_PACKED,
                .use = {TM_USE_BORROWED, 2, .other = lender->place}});
  need_of(flow, reading, lender,
          (TmNeed){.partner = reading->tensor,
                   .bad = TM_NOT_PACKED,
                   .use = {TM_USE_LENT, 2, .other = reading->pointer->place}});
}

// A copy has its source's strides only if the source has no gaps.
static void need_dense_source(TmFlow *flow, const Reading *reading) {
  const TmValue *kin = reading->kin;
  if (tm_is_copy_in_order(tm_memory_of(reading->tensor)))
    need_of(
        flow, reading, kin,
        (TmNeed){.bad = TM_NOT_DENSE, .use = {TM_USE_LENT, 2, .other = reading->pointer->place}});
  else
    need(flow, reading,
         (TmNeed){.bad = TM_NOT_DENSE, .use = {TM_USE_BORROWED, 2, .other = kin->place}});
}

static void need_missing_strides(TmFlow *flow, const Reading *reading) {
  TmFacts facts = tm_facts_at(reading->tensor, reading->access->time);
  int rank = tm_known_rank(facts), least = tm_least_rank(facts);
  unsigned from_last = reading->strides.from_last;
  for (int i = 0; i < rank; i++)
    from_last |= (reading->strides.from_first >> i & 1) << (rank - 1 - i);
  int used = __builtin_popcount(from_last) +
             (rank < 0 ? __builtin_popcount(reading->strides.from_first) : 0);
  if (reading->has_any_stride || !reading->has_bare_term || used == rank) return;
  bool is_opaque = reading->access->access.beside, is_sized = reading->has_sized_term && !is_opaque;
  TmNeed wanted = {
      .bad = TM_LAST_STRIDE_NOT_1,
      .use = {TM_USE_SOME_STRIDES, .rank = used + 1 + is_sized},
      // With the last stride in use, the code is for some other order, such as channels-last.
      .is_doubtful = reading->is_murky || (from_last & 1 && !is_sized) ||
                     (is_opaque && rank < 0 && !from_last)};
  // Code that counts its rows from `numel` takes any rank, and so more than one stride's worth.
  bool lacks_several = least - used > 1 || is_sized ||
                       (rank < 0 && from_last == 2 && tm_memory_of(reading->tensor)->is_counted);
  if (lacks_several && (!is_opaque || used == 1)) {
    wanted.bad |= TM_OUTER_PERMUTED | (from_last & 2 ? TM_OUTER_GAPS : TM_WIDE_ROWS);
    wanted.use.rank = 3;
  }
  if (from_last & 1) wanted.bad &= ~(TM_GAPS | TM_BROADCAST);
  need(flow, reading, wanted);
}

// What the accesses of one launch have in common.
typedef struct {
  const Reading *first, *stranger; // two that move, the second with other strides
  bool is_elementwise, has_rows;
} Launch;

static Launch survey(const Reading *reading, const Reading *end) {
  Launch launch = {.is_elementwise = true};
  for (; reading < end; reading++) {
    if (!reading->moves) continue;
    if (!launch.first) launch.first = reading;
    if (!launch.stranger && !tm_kinship(reading->tensor, launch.first->tensor))
      launch.stranger = reading;
    launch.has_rows |= reading->has_own || reading->lender || reading->has_sized_term;
    launch.is_elementwise &= !launch.has_rows && reading->signature == launch.first->signature;
  }
  return launch;
}

// The strides of a tensor that any access of the launch uses.
static Reading all_readings(const Reading *reading, const Reading *first, const Reading *end) {
  enum { FARTHEST = 256 };
  Reading all = *reading;
  if (reading - first > FARTHEST) first = reading - FARTHEST;
  for (const Reading *other = first; other < end && other < reading + FARTHEST; other++) {
    if (!other->has_own || tm_memory_of(other->tensor) != tm_memory_of(reading->tensor)) continue;
    all.has_own = true;
    all.has_any_stride |= other->has_any_stride;
    all.strides.from_first |= other->strides.from_first;
    all.strides.from_last |= other->strides.from_last;
  }
  return all;
}

// `x + batch_and_head * x.stride(1)` steps from one batch to the next by the heads' stride.
static bool merges_first_dimensions(Reading reading) {
  TmFacts facts = tm_facts_at(reading.tensor, reading.access->time);
  int rank = tm_known_rank(facts);
  unsigned from_first = reading.strides.from_first, from_last = reading.strides.from_last;
  if (reading.has_any_stride || reading.is_murky || reading.lender || !reading.has_exact ||
      reading.tensor->shape.units.from_first & 3)
    return false;
  // Code that counts its rows from `numel` takes any rank.
  if (rank < 0 && from_last)
    return !from_first && from_last == 3 && tm_memory_of(reading.tensor)->is_counted;
  for (int i = 0; i < rank; i++) from_first |= (from_last >> i & 1) << (rank - 1 - i);
  return (from_first & 3) == 2 && tm_least_rank(facts) > 2;
}

static void need_packing(TmFlow *flow, const Reading *reading, const Launch *launch,
                         bool is_doubtful) {
  const TmValue *memory = tm_memory_of(reading->tensor);
  TmNeed wanted = {.bad = TM_NOT_PACKED,
                   .use = {.kind = reading->has_sized_term ? TM_USE_ROW_MAJOR : TM_USE_FLAT},
                   .is_doubtful = is_doubtful || reading->is_described ||
                                  (memory->strides_read && reading->is_murky) ||
                                  memory->strides_escape_alone ||
                                  (memory->strides_escape && !reading->access->access.beside)};
  if (!launch->is_elementwise) {
    wanted.use.kind = TM_USE_ROW_MAJOR;
    if (!reading->access->access.beside)
      wanted.use.rank = reading->has_sized_term || reading->has_scaled_term ? 2 : launch->has_rows;
  } else if (launch->stranger) {
    const Reading *partner =
        tm_kinship(reading->tensor, launch->first->tensor) ? launch->stranger : launch->first;
    wanted.partner = partner->tensor;
    wanted.bad_if_same = TM_NOT_DENSE;
    wanted.use = (TmUse){TM_USE_IN_STEP, .other = partner->pointer->place};
  } else {
    wanted.bad = TM_NOT_DENSE;
  }
  need(flow, reading, wanted);
}

static void judge_launch(TmFlow *flow, const Reading *first, const Reading *end) {
  Launch launch = survey(first, end);
  for (const Reading *reading = first; reading < end; reading++) {
    if (!reading->moves) continue;
    // A tensor that stands in for an absent one is addressed as that one would be, on a dead path.
    bool is_placeholder = !reading->has_own && all_readings(reading, first, end).has_own;
    if (reading->lender && !is_placeholder) need_equal_strides(flow, reading);
    if (reading->kin) need_dense_source(flow, reading);
    if (reading->has_own && reading->access->access.is_written)
      need(flow, reading, (TmNeed){.bad = TM_BROADCAST, .use.kind = TM_USE_OVERLAP});
    if (reading->has_own && !reading->has_bare_term && !(reading->strides.from_first & 1) &&
        merges_first_dimensions(all_readings(reading, first, end)))
      need(flow, reading,
           (TmNeed){.bad = TM_OUTER_PERMUTED | TM_OUTER_GAPS,
                    .use = {TM_USE_SOME_STRIDES, .rank = 3}});
    else if (reading->has_own)
      need_missing_strides(flow, reading);
    else if (!reading->lender)
      need_packing(flow, reading, &launch, is_placeholder);
  }
}

static int compare_readings(const void *left, const void *right) {
  const Reading *a = left, *b = right;
  if (a->access->group != b->access->group) return a->access->group < b->access->group ? -1 : 1;
  if (a->access != b->access) return a->access < b->access ? -1 : 1;
  return (a->pointer->born > b->pointer->born) - (a->pointer->born < b->pointer->born);
}

static void note_direction(TmFlow *flow, const Reading *reading) {
  const TmTimedAccess *timed = reading->access;
  TmValue *memory = tm_memory_of(reading->tensor);
  // Memory that nothing has filled yet is handed over to be written.
  bool is_blank = tm_may_be_copy(memory) && tm_memory_of(memory->a)->kind == TM_VALUE_DERIVED &&
                  tm_memory_of(memory->a)->role == TM_ROLE_ALLOCATED;
  if (timed->access.is_written || (timed->access.beside && is_blank)) {
    tm_plain(reading->tensor)->is_written = true;
    arrput(flow->writes,
           ((TmWrite){reading->tensor, timed->time, timed->group, timed->access.place, true}));
  } else {
    arrput(flow->reads, ((TmWrite){reading->tensor, timed->time, .group = timed->group}));
  }
  if (reading->pointer->is_temporary && flow->is_python)
    tm_dangle(flow, reading->pointer, timed->access.place);
}

void tm_judge_accesses(TmFlow *flow) {
  Reading *readings = NULL;
  TM_EACH(timed, flow->accesses) {
    const TmTerms *terms = flow->has_pointers ? tm_terms(flow, timed->access.address) : NULL;
    for (uint32_t i = 0; terms && i < terms->count; i++) {
      TmValue *pointer = tm_base_of(&terms->at[i]);
      if (!pointer || pointer->kind != TM_VALUE_POINTER) continue;
      Reading reading = {timed, pointer, pointer->a, .signature = timed->access.address->hash};
      read_offset(&reading, terms);
      if (timed->access.beside) read_beside(flow, &reading, timed->access.beside);
      note_direction(flow, &reading);
      arrput(readings, reading);
    }
  }
  TM_SORT(readings, compare_readings);
  for (size_t first = 0, end; first < arrlenu(readings); first = end) {
    for (end = first;
         end < arrlenu(readings) && readings[end].access->group == readings[first].access->group;)
      end++;
    judge_launch(flow, readings + first, readings + end);
  }
  arrfree(readings);
}

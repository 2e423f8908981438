// Reduces an address to a sum of products, and records where memory is reached through one.
#include "analyzer/flow/flow.h"

enum { DEEPEST_ESCAPE = 4 };

static const TmTerms no_terms;

static bool same_term(const TmTerm *a, const TmTerm *b) {
  return a->count == b->count && a->varies == b->varies && a->is_sized == b->is_sized &&
         a->is_murky == b->is_murky &&
         memcmp(a->factors, b->factors, a->count * sizeof *a->factors) == 0;
}

static TmTerm *find_term(const TmTerms *terms, const TmTerm *term) {
  for (uint32_t i = 0; i < terms->count; i++)
    if (same_term(&terms->at[i], term)) return (TmTerm *)&terms->at[i];
  return NULL;
}

static void add_term(TmTerms *sum, TmTerm term) {
  TmTerm *known = find_term(sum, &term);
  if (known)
    known->is_optional &= term.is_optional;
  else if (sum->count < TM_MOST_TERMS)
    sum->at[sum->count++] = term;
  else
    sum->at[sum->count - 1] = (TmTerm){.varies = true, .is_murky = true};
}

TmValue *tm_base_of(const TmTerm *term) {
  TmValue *factor = term->count == 1 && !term->varies && !term->is_sized ? term->factors[0] : NULL;
  return factor && (factor->kind == TM_VALUE_POINTER || (tm_is_given(factor) && !factor->is_number))
             ? factor
             : NULL;
}

static void add_factor(TmTerm *term, TmValue *factor) {
  for (int i = 0; i < term->count; i++)
    if (term->factors[i] == factor) return;
  if (term->count < TM_MOST_FACTORS)
    term->factors[term->count++] = factor;
  else if (factor->kind == TM_VALUE_STRIDE)
    term->factors[0] = factor;
}

void tm_multiply_terms(TmTerms *sum, const TmTerms *a, const TmTerms *b) {
  for (uint32_t i = 0; i < a->count; i++) {
    for (const TmTerm *other = b->at; other < b->at + b->count; other++) {
      TmTerm term = a->at[i];
      for (int k = 0; k < other->count; k++) add_factor(&term, other->factors[k]);
      term.varies |= other->varies;
      term.is_sized |= other->is_sized;
      term.is_scaled |= other->is_scaled;
      term.is_murky |= other->is_murky;
      term.is_optional |= other->is_optional;
      term.is_first &= other->is_first;
      add_term(sum, term);
    }
  }
}

// The pointer is the leftmost operand that could be one.
static void add_sum(TmTerms *sum, const TmTerms *a, const TmTerms *b) {
  bool has_base = false;
  for (uint32_t i = 0; i < a->count; i++) {
    add_term(sum, a->at[i]);
    has_base |= a->at[i].is_first && tm_base_of(&a->at[i]);
  }
  for (uint32_t i = 0; i < b->count; i++) {
    TmTerm term = b->at[i];
    term.is_first &= !has_base;
    add_term(sum, term);
  }
}

static void add_alternative(TmTerms *sum, const TmTerms *terms, const TmTerms *other) {
  for (uint32_t i = 0; i < terms->count; i++) {
    TmTerm term = terms->at[i];
    term.is_optional |= !find_term(other, &term);
    add_term(sum, term);
  }
}

static const TmTerms *keep_terms(TmFlow *flow, const TmTerms *terms) {
  return tm_arena_copy(&flow->arena, terms, sizeof *terms + terms->count * sizeof(TmTerm));
}

// Whatever a loop adds, it adds a varying number of times.
static void add_turns(TmFlow *flow, TmTerms *sum, TmValue *turn) {
  const TmTerms *first = turn->terms = tm_terms(flow, turn->a);
  add_sum(sum, first, &no_terms);
  if (!turn->b) {
    add_term(sum, (TmTerm){.varies = !first->count || !tm_base_of(first->at)});
    return;
  }
  const TmTerms *later = tm_terms(flow, turn->b);
  bool moves = false;
  for (uint32_t i = 0; i < later->count; i++) {
    TmTerm term = later->at[i];
    if (find_term(first, &term)) continue;
    term.varies |= !(term.is_first && tm_base_of(&term));
    add_term(sum, term);
    moves = true;
  }
  // What it adds may be like a term that is there.
  for (uint32_t i = 0; i < first->count; i++) moves |= first->at[i].varies;
  if (!moves && turn->b != turn && turn->b != turn->a) add_term(sum, (TmTerm){.varies = true});
}

static void add_terms(TmFlow *flow, TmTerms *sum, TmValue *value) {
  switch (value->kind) {
  case TM_VALUE_SUM: add_sum(sum, tm_terms(flow, value->a), tm_terms(flow, value->b)); break;
  case TM_VALUE_PRODUCT:
    tm_multiply_terms(sum, tm_terms(flow, value->a), tm_terms(flow, value->b));
    for (TmTerm *term = sum->at; term < sum->at + sum->count; term++) {
      term->is_first = false;
      term->is_scaled |= term->varies && term->count;
    }
    break;
  case TM_VALUE_MIX: {
    const TmTerms *terms = tm_terms(flow, value->a);
    for (const TmTerm *term = terms->at; term < terms->at + terms->count; term++) {
      TmTerm part = *term;
      part.is_first = false;
      add_term(sum, part.count && part.factors[0]->kind == TM_VALUE_POINTER ? (TmTerm){0} : part);
    }
    break;
  }
  case TM_VALUE_CHOICE:
    if (value->is_loop) {
      add_turns(flow, sum, value);
    } else {
      add_alternative(sum, tm_terms(flow, value->a), tm_terms(flow, value->b));
      add_alternative(sum, tm_terms(flow, value->b), tm_terms(flow, value->a));
    }
    break;
  case TM_VALUE_DERIVED:
    if (value->role == TM_ROLE_SAME) add_sum(sum, tm_terms(flow, value->a), &no_terms);
    break;
  case TM_VALUE_NONE: break;
  case TM_VALUE_CONSTANT:
    if (!tm_is_exactly(value, 0)) add_term(sum, (TmTerm){0});
    break;
  case TM_VALUE_INDEX: add_term(sum, (TmTerm){.varies = true}); break;
  case TM_VALUE_SIZE: add_term(sum, (TmTerm){.is_sized = true}); break;
  case TM_VALUE_UNKNOWN:
    add_term(sum, (TmTerm){.varies = true, .is_murky = value->is_vague});
    break;
  default: {
    bool is_factor =
        value->kind == TM_VALUE_STRIDE || value->kind == TM_VALUE_POINTER || tm_is_given(value);
    add_term(sum, (TmTerm){{is_factor ? value : NULL}, is_factor, .is_first = true});
  }
  }
}

const TmTerms *tm_terms(TmFlow *flow, TmValue *value) {
  if (value->terms) return value->terms;
  TmRoomForTerms sum;
  sum.terms.count = 0;
  add_terms(flow, &sum.terms, value);
  const TmTerms *terms = keep_terms(flow, &sum.terms);
  // A loop that is still open has more to add.
  value->terms = value->is_loop && !value->b ? NULL : terms;
  return terms;
}

TmValue *tm_sum_of_terms(TmFlow *flow, const TmTerms *terms, uint32_t hash) {
  TmValue *value = tm_new_value(flow, TM_VALUE_TERMS, NULL, NULL);
  value->terms = keep_terms(flow, terms);
  value->hash = hash;
  return value;
}

static bool has_factor(TmFlow *flow, TmValue *value, TmValueKind kind, TmValue *tensor, int depth) {
  value = tm_plain(value);
  if (value->kind == TM_VALUE_LIST || value->kind == TM_VALUE_OBJECT) {
    bool found = depth && value->a && has_factor(flow, value->a, kind, tensor, depth - 1);
    for (int i = 0; value->kind == TM_VALUE_LIST && i < value->number && depth && !found; i++)
      found = has_factor(flow, value->items[i], kind, tensor, depth - 1);
    for (const TmField *field = value->fields; field && depth && !found; field = field->next)
      found = field->value && has_factor(flow, field->value, kind, tensor, depth - 1);
    return found;
  }
  if (value->is_tensor) return false;
  const TmTerms *terms = tm_terms(flow, value);
  for (const TmTerm *term = terms->at; term < terms->at + terms->count; term++)
    for (int i = 0; i < term->count; i++)
      if (term->factors[i]->kind == kind && (!tensor || tm_kinship(term->factors[i]->a, tensor)))
        return true;
  return false;
}

bool tm_has_pointer(TmFlow *flow, TmValue *value) {
  return flow->has_pointers && has_factor(flow, value, TM_VALUE_POINTER, NULL, DEEPEST_ESCAPE);
}

bool tm_has_strides_of(TmFlow *flow, TmValue *value, TmValue *tensor) {
  return has_factor(flow, value, TM_VALUE_STRIDE, tensor, DEEPEST_ESCAPE);
}

TmValue *tm_pointer_to(TmFlow *flow, TmValue *tensor, TmPlace place) {
  flow->has_pointers = true;
  tensor->is_tensor = true;
  tm_memory_of(tensor)->is_blank = false;
  tm_note_addressed(flow, tensor);
  tm_learn_strided(flow, tensor);
  return tm_about(flow, TM_VALUE_POINTER, tensor, 0, place);
}

void tm_access(TmFlow *flow, TmAccess access, uint32_t group, TmPlace call) {
  arrput(flow->accesses, ((TmTimedAccess){access, ++flow->now, group, call}));
}

// Opens lists and structs.
static void flatten(TmValue *value, TmValue ***parts, int depth) {
  enum { MOST_PARTS = 512 };
  value = tm_plain(value);
  if (arrlen(*parts) >= MOST_PARTS) return;
  if (value->kind != TM_VALUE_LIST && value->kind != TM_VALUE_OBJECT) arrput(*parts, value);
  if (!depth) return;
  if (value->kind == TM_VALUE_LIST && value->a) flatten(value->a, parts, depth - 1);
  for (int i = 0; value->kind == TM_VALUE_LIST && i < value->number; i++)
    flatten(value->items[i], parts, depth - 1);
  for (const TmField *field = value->fields; field; field = field->next)
    if (field->value && field->value != field->initial) flatten(field->value, parts, depth - 1);
}

void tm_escape(TmFlow *flow, TmValue *const *values, size_t count, TmPlace place) {
  TmValue **parts = NULL, *beside = NULL;
  for (size_t i = 0; i < count; i++) flatten(values[i], &parts, DEEPEST_ESCAPE);
  uint32_t group = ++flow->groups;
  bool has_pointer = false;
  TM_EACH(part, parts) has_pointer |= (*part)->kind == TM_VALUE_POINTER;
  TM_EACH(part, parts) {
    TmValue *memory = (*part)->kind == TM_VALUE_STRIDE ? tm_memory_of((*part)->a) : NULL;
    if (memory) memory->strides_escape = true;
    // Without a pointer, the call may only wrap them for a later one.
    if (memory && !has_pointer) memory->strides_escape_alone = true;
    bool may_be_address = (*part)->kind == TM_VALUE_POINTER || (*part)->kind == TM_VALUE_TERMS ||
                          (!(*part)->is_tensor &&
                           ((*part)->kind == TM_VALUE_SUM || (*part)->kind == TM_VALUE_CHOICE)) ||
                          (tm_is_given(*part) && !(*part)->is_number && !(*part)->is_tensor &&
                           (!flow->is_python || flow->in_kernel));
    if (!may_be_address || (flow->is_python && !flow->has_pointers && !flow->in_kernel)) continue;
    if (!beside) beside = tm_list(flow, parts, arrlenu(parts), NULL);
    tm_access(flow, (TmAccess){*part, beside, false, place}, group, (TmPlace){0});
  }
  arrfree(parts);
}

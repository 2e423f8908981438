#include "analyzer/flow/value.h"

enum { LONGEST_RANK_CHAIN = 8, DEEPEST_CHOICE = 3 };

bool tm_may_be_tensor(const TmValue *value) {
  if (value->is_number) return false;
  return value->is_tensor || value->kind == TM_VALUE_UNKNOWN || tm_is_given(value) ||
         tm_is_arithmetic(value) || value->kind == TM_VALUE_CHOICE ||
         value->kind == TM_VALUE_DERIVED;
}

static TmFacts own_facts(const TmValue *value, uint32_t time) {
  TmFacts facts = value->facts;
  for (const TmPast *past = value->past; past && past->until > time; past = past->earlier)
    facts = past->facts;
  return facts;
}

static bool keeps_rank(const TmValue *value) {
  return value->kind == TM_VALUE_DERIVED && value->role != TM_ROLE_VIEW &&
         value->role != TM_ROLE_RESHAPED && value->role != TM_ROLE_COMPUTED;
}

TmFacts tm_facts_at(const TmValue *value, uint32_t time) {
  TmFacts facts = own_facts(value, time);
  // What holds for every element holds for each.
  if (value->kind == TM_VALUE_ELEMENT && value->b)
    facts &= own_facts(value->b, time) | TM_MAY_BE_SPARSE;
  for (int step = 0; step < LONGEST_RANK_CHAIN && keeps_rank(value); step++)
    facts &= own_facts(value = value->a, time) | ~TM_ANY_RANK;
  return facts;
}

TmValue *tm_plain(TmValue *value) {
  for (;;) {
    bool is_choice = value->kind == TM_VALUE_CHOICE && !value->is_loop;
    if (is_choice && value->a->kind == TM_VALUE_NONE)
      value = value->b;
    else if (is_choice ? value->b->kind == TM_VALUE_NONE
                       : value->kind == TM_VALUE_DERIVED && value->role == TM_ROLE_SAME)
      value = value->a;
    else
      return value;
  }
}

bool tm_seems_tensor(TmValue *value) {
  return value->is_tensor || tm_least_rank(tm_facts(value)) || tm_plain(value)->is_counted;
}

TmValue *tm_leading_operand(const TmValue *value) {
  if (value->a->is_tensor) return value->a;
  if (value->b && value->b->is_tensor) return value->b;
  bool first = tm_may_be_tensor(value->a), second = value->b && tm_may_be_tensor(value->b);
  if (first && second) return tm_seems_tensor(value->a) ? value->a : NULL;
  return first ? value->a : second ? value->b : NULL;
}

TmValue *tm_memory_of(TmValue *value) {
  for (value = tm_plain(value); value->kind == TM_VALUE_DERIVED && value->role == TM_ROLE_VIEW;)
    value = tm_plain(value->a);
  return value;
}

static TmValue *order_source(TmValue *value) {
  if (tm_is_arithmetic(value)) return tm_leading_operand(value);
  return value->kind == TM_VALUE_DERIVED &&
                 (value->effect == TM_KEEPS_ORDER || value->role == TM_ROLE_CONVERTED)
             ? value->a
             : NULL;
}

typedef enum { NEVER_COPIED, COPIED_IF_CAST, COPIED } Copying;

static Copying copying_of(TmValue *value) {
  Copying copying = NEVER_COPIED;
  for (value = tm_plain(value); order_source(value); value = tm_plain(value->a)) {
    if (value->role != TM_ROLE_CONVERTED) return COPIED;
    if (value->is_vague) copying = COPIED_IF_CAST;
  }
  return copying;
}

bool tm_is_copy_in_order(TmValue *value) { return copying_of(value) == COPIED; }

static TmValue *first_source(TmValue *value) {
  for (value = tm_memory_of(value); order_source(value);) value = tm_memory_of(order_source(value));
  return value;
}

static TmKinship kinship(TmValue *a, TmValue *b, int depth) {
  if (tm_memory_of(a) == tm_memory_of(b)) return TM_SAME_STRIDES;
  TmValue *source_a = first_source(a), *source_b = first_source(b);
  if (source_a == source_b)
    return copying_of(tm_memory_of(a)) == copying_of(tm_memory_of(b)) ? TM_SAME_STRIDES
                                                                      : TM_SAME_IF_DENSE;
  // Code that chooses a tensor chooses its strides alike.
  if (source_a->kind != TM_VALUE_CHOICE) {
    TmValue *held = a;
    a = b, b = held, source_a = source_b;
  }
  if (source_a->kind != TM_VALUE_CHOICE || !depth || !source_a->b) return TM_OTHER_STRIDES_APPLY;
  TmKinship first = kinship(source_a->a, b, depth - 1), second = kinship(source_a->b, b, depth - 1);
  // But a choice to pack it leaves the other with the old ones.
  bool may_pack = tm_may_be_copy(tm_plain(source_a->a)) || tm_may_be_copy(tm_plain(source_a->b));
  return (first > second) != may_pack ? first : second;
}

TmKinship tm_kinship(TmValue *a, TmValue *b) { return kinship(a, b, DEEPEST_CHOICE); }

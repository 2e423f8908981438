#include "analyzer/flow/evidence.h"

static TmOrigin undecided(TmDoubt doubt, TmPlace place) {
  return (TmOrigin){TM_FROM_UNDECIDED, doubt, .place = place};
}

// A permutation that is there on every run has been through the project's tests. So a library that
// is given one wants it, a tensor that is allocated in one is meant for it, and a view that would
// always throw shows that unread code made the tensor in that very order.
static bool is_deliberate(const TmUse *use, const TmFound *found) {
  const TmValue *root = found->root;
  if (found->origin.kind != TM_FROM_OPERATION || !tm_moves(found->origin.effect)) return false;
  if (use->kind == TM_USE_VIEW)
    return found->origin.effect == TM_MOVES_OUTER && root->kind == TM_VALUE_UNKNOWN &&
           root->number == TM_DOUBT_SOURCE;
  return use->kind <= TM_USE_LENT && (use->is_opaque || (root->kind == TM_VALUE_FRESH &&
                                                         use->is_written && !found->allocation));
}

// Python's libraries often want a single number, such as a loss's gradient.
static bool may_be_one_number(const TmUse *use, const TmFound *found) {
  return found->origin.kind == TM_FROM_GRADIENT && use->is_opaque && !use->rank && !found->rank &&
         !found->root->is_counted && use->place.module->source->language == TM_PYTHON;
}

// Code that walks a tensor as far as `size(0)`, and never counts it, takes it for a vector.
static bool allocates_vector(const TmUse *use, const TmFound *found) {
  const TmValue *made = found->allocation, *root = found->root;
  return made && use->kind <= TM_USE_IN_STEP && use->kind != TM_USE_ROW_MAJOR && found->rank < 2 &&
         (made->is_measured || root->is_measured) && !made->is_counted && !root->is_counted;
}

// A buffer that is kept for reuse is cut to the size in use, which is often all of its width.
static bool is_reused_buffer(const TmUse *use, const TmFound *found) {
  const TmValue *root = found->root;
  return found->may_be_whole &&
         (root->kind == TM_VALUE_FIELD || (root->kind != TM_VALUE_FRESH && use->is_written) ||
          (root->kind == TM_VALUE_UNKNOWN && root->number == TM_DOUBT_ATTRIBUTE));
}

TmOrigin tm_weigh_origin(const TmNeed *need, const TmFound *found) {
  const TmUse *use = &need->use;
  if (need->is_doubtful) return undecided(TM_DOUBT_ADDRESS, use->place);
  // Code that compares two tensors' strides has a path for each answer.
  if (need->partner && found->root->is_compared)
    return undecided(TM_DOUBT_EXAMINED, found->root->place);
  if ((found->allocation && (found->is_resized || use->is_resized)) || allocates_vector(use, found))
    return undecided(TM_DOUBT_SHAPE, found->allocation->place);
  if (is_deliberate(use, found)) return undecided(TM_DOUBT_INTENT, found->origin.place);
  return may_be_one_number(use, found) || is_reused_buffer(use, found)
             ? undecided(TM_DOUBT_SHAPE, found->origin.place)
             : found->origin;
}

bool tm_partner_may_match(TmNeed *need) {
  if (!need->partner) return need->use.is_paired;
  TmFound *found = NULL;
  tm_find_origins(need->partner, TM_NOT_PACKED, need->use.kind, need->time, &found);
  bool may = false;
  TM_EACH(each, found) {
    may |= each->origin.kind == TM_FROM_OPERATION || each->origin.kind == TM_FROM_UNDECIDED;
    need->use.is_paired |= each->origin.kind == TM_FROM_CALLER;
  }
  arrfree(found);
  return may;
}

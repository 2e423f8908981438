// Makes abstract values and records what is done with them.
#include "analyzer/layout/trace.h"

// Choices can make the graph of values exponential to walk.
enum { MOST_VISITS = 200 };

TmValue *tm_value(TmTrace *t, TmValueKind kind, TmValue *of, const TmNode *node) {
  TmValue *value = TM_NEW(&t->arena, TmValue);
  value->kind = kind;
  value->of = of;
  value->place = (TmPlace){t->frame->unit, node};
  value->identity = ++t->now.time * 0x9E3779B97F4A7C15ULL;
  value->is_tensor = kind >= TM_VALUE_FRESH && kind <= TM_VALUE_ALIAS;
  value->is_followed = of && of->is_followed && kind != TM_VALUE_SHAPE &&
                       kind != TM_VALUE_OPTIONS && kind != TM_VALUE_FRESH;
  return value;
}

static bool is_nothing(const TmValue *value) {
  return value->kind == TM_VALUE_NUMBER && !value->of && !value->terms;
}

TmValue *tm_choice(TmTrace *t, TmValue *a, TmValue *b) {
  if (!a || !b || a == b) return a ? a : b;
  if (a->kind == TM_VALUE_NUMBER && b->kind == TM_VALUE_NUMBER) {
    TmValue *number = tm_arithmetic(t, tm_str("+"), a, b, a->place.node);
    if (a->of && b->of) number->of = tm_choice(t, a->of, b->of);
    if (is_nothing(a) || is_nothing(b) || a->identity == b->identity)
      number->identity = (is_nothing(a) ? b : a)->identity;
    return number;
  }
  if (is_nothing(a) || is_nothing(b)) return is_nothing(a) ? b : a; // a null stands in for a tensor
  if (a->kind == TM_VALUE_ITEMS && b->kind == TM_VALUE_ITEMS && a->count == b->count) {
    TmValue *list = tm_items(t, a->items, a->count, a->place.node);
    for (uint32_t i = 0; i < a->count; i++)
      if (a->items[i]->kind != TM_VALUE_ITEMS)
        list->items[i] = tm_choice(t, a->items[i], b->items[i]);
    list->other = a->other ? a->other : b->other;
    list->is_followed |= b->is_followed;
    return list;
  }
  TmValue *choice = tm_value(t, TM_VALUE_CHOICE, a, a->place.node);
  choice->other = b;
  choice->is_tensor = a->is_tensor || b->is_tensor;
  choice->is_followed |= b->is_followed;
  return choice;
}

TmValue *tm_items(TmTrace *t, TmValue **items, size_t count, const TmNode *node) {
  TmValue *list = tm_value(t, TM_VALUE_ITEMS, NULL, node);
  list->items = tm_arena_copy(&t->arena, items, count * sizeof *items);
  list->count = count;
  for (size_t i = 0; i < count; i++) list->is_followed |= items[i]->is_followed;
  return list;
}

static TmValue *any_item(TmTrace *t, const TmValue *list) {
  TmValue *any = list->other;
  for (uint32_t i = 0; i < list->count && i < MOST_VISITS; i++)
    any = tm_choice(t, any, list->items[i]);
  return list->count > MOST_VISITS ? NULL : any;
}

TmValue *tm_element(TmTrace *t, TmValue *container, int64_t position, const TmNode *node) {
  TmValue *element = NULL;
  switch (container->kind) {
  case TM_VALUE_ITEMS:
    element = position >= 0 && position < container->count && !container->other
                  ? container->items[position]
                  : any_item(t, container);
    break;
  case TM_VALUE_SHAPE:
    tm_note_rank(container->of, position + 1, false);
    return tm_number(t, TM_TERM_SIZE, node);
  case TM_VALUE_STRIDES:
    element = tm_number(t, TM_TERM_STRIDE, node);
    element->stride_of = container->of;
    break;
  case TM_VALUE_SAVED:
    element = tm_value(t, position < 0 ? TM_VALUE_UNKNOWN : TM_VALUE_INPUT, NULL, node);
    element->count = position + 1;
    element->is_followed = t->follows_inputs;
    break;
  default:
    if (tm_may_be_tensor(container))
      element =
          tm_value(t, container->is_tensor ? TM_VALUE_PART : TM_VALUE_ELEMENT, container, node);
  }
  return element ? element : tm_value(t, TM_VALUE_UNKNOWN, NULL, node);
}

TmValue **tm_member_slot(TmTrace *t, TmValue *object, TmStr name) {
  TmMember *member = object->members;
  for (int seen = 0; member && !tm_str_equal(member->name, name);)
    member = ++seen < MOST_VISITS ? member->next : NULL;
  if (!member) {
    member = TM_NEW(&t->arena, TmMember);
    *member = (TmMember){name, tm_value(t, TM_VALUE_UNKNOWN, NULL, NULL), object->members};
    object->members = member;
  }
  return &member->value;
}

void tm_set(TmTrace *t, TmValue **slot, TmValue *value) {
  if (t->now.arm) arrput(t->trail, ((TmChange){slot, *slot}));
  *slot = value;
}

static void visit_within(TmValue *value, TmVisitor *visit, void *context, int *budget) {
  for (; value && (*budget)-- > 0 && visit(value, context); value = value->of) {
    if (value->kind == TM_VALUE_CHOICE || value->kind == TM_VALUE_ITEMS)
      visit_within(value->other, visit, context, budget);
    for (uint32_t i = 0; value->items && i<value->count && * budget> 0; i++)
      visit_within(value->items[i], visit, context, budget);
  }
}

void tm_visit_sources(TmValue *value, TmVisitor *visit, void *context) {
  visit_within(value, visit, context, &(int){MOST_VISITS});
}

bool tm_shares_memory(const TmValue *value) {
  return value->kind == TM_VALUE_CHOICE || value->kind == TM_VALUE_ITEMS ||
         value->kind == TM_VALUE_ELEMENT ||
         (value->kind >= TM_VALUE_VIEWED && value->kind <= TM_VALUE_ALIAS);
}

void tm_note_rank(TmValue *tensor, int64_t rank, bool is_exact) {
  if (rank < tensor->rank || rank > UINT8_MAX) return;
  tensor->is_rank_exact = is_exact || (tensor->is_rank_exact && rank == tensor->rank);
  tensor->rank = rank;
}

static bool mark_read(TmValue *value, void *time) {
  value->last_read = *(uint32_t *)time;
  return tm_shares_memory(value);
}

void tm_mark_read(TmTrace *t, TmValue *value) {
  tm_visit_sources(value, mark_read, &(uint32_t){++t->now.time});
}

static bool mark_strides(TmValue *value, void *in_test) {
  *(*(bool *)in_test ? &value->layout_tested : &value->strides_read) = true;
  return tm_shares_memory(value);
}

void tm_mark_strides_read(TmValue *value, bool in_test) {
  tm_visit_sources(value, mark_strides, &in_test);
}

// Follows an event's tensor back to the allocations under study.
static void attach(TmTrace *t, TmValue *value, TmUse use, int *budget) {
  for (; value && (*budget)-- > 0; value = value->of) {
    if (value->kind == TM_VALUE_CHECKED || tm_holds(value, TM_FACT_CONTIGUOUS, t->now.time)) return;
    if (value->site) {
      *value->site->last_use = tm_arena_copy(&t->arena, &use, sizeof use);
      value->site->last_use = &(*value->site->last_use)->next;
      return;
    }
    if (value->kind == TM_VALUE_CHOICE || value->kind == TM_VALUE_ITEMS)
      attach(t, value->other, use, budget);
    for (uint32_t i = 0; value->items && i<value->count && * budget> 0; i++)
      attach(t, value->items[i], use, budget);
    if (value->kind == TM_VALUE_PACKED || value->kind == TM_VALUE_RESHAPED)
      use.copy = use.copy ? use.copy : value;
    else if (value->kind == TM_VALUE_KEPT)
      use.is_indirect = true;
    else if (!tm_shares_memory(value) || (value->kind == TM_VALUE_PERMUTED && !use.copy))
      return;
    if (value->is_flat && value->kind == TM_VALUE_VIEWED)
      return; // it has thrown already, or is harmless
  }
}

void tm_record(TmTrace *t, TmEvent event, const TmNode *node) {
  t->now.time++;
  event.moment = t->now;
  event.place = (TmPlace){t->frame->unit, node};
  event.call = t->frame->call;
  arrput(t->events, event);
  attach(t, event.tensor, (TmUse){.event = arrlenu(t->events) - 1}, &(int){MOST_VISITS});
}

uint32_t tm_new_group(TmTrace *t) {
  arrput(t->groups, ((TmGroup){.first_event = arrlenu(t->events)}));
  return arrlenu(t->groups) - 1;
}

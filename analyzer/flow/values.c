// Makes the nodes of the graph, and reads and writes their fields and elements.
#include "analyzer/flow/flow.h"

enum { DEEPEST_VALUE = 2000, LONGEST_PATH = 4, DEEPEST_LIST = 4 };

static uint32_t scramble(uint32_t hash) { return (hash ^ hash >> 15 ^ 0x5bd1e995) * 0x9E3779B1U; }

static bool is_plain_number(const TmValue *value) { return !value || !tm_may_be_tensor(value); }

// A name that we cannot read is likely a number, but may be a sparse tensor.
static bool may_be_sparse(const TmValue *value) {
  if (!value || !(value->facts & TM_MAY_BE_SPARSE)) return false;
  if (tm_is_given(value) || value->kind == TM_VALUE_UNKNOWN) return !value->is_number;
  return value->kind > TM_VALUE_INDEX &&
         (value->kind < TM_VALUE_SIZE || value->kind > TM_VALUE_RANK);
}

static void describe_arithmetic(TmValue *value) {
  const TmValue *a = value->a, *b = value->b;
  uint32_t second = b ? b->hash : 0;
  value->hash = value->kind == TM_VALUE_SUM       ? a->hash + second
                : value->kind == TM_VALUE_PRODUCT ? scramble(a->hash) * scramble(second)
                                                  : scramble(scramble(a->hash) + second);
  value->is_tensor = a->is_tensor || (b && b->is_tensor);
  value->is_number = is_plain_number(a) && is_plain_number(b);
  if (!may_be_sparse(a) && !may_be_sparse(b)) value->facts &= ~TM_MAY_BE_SPARSE;
  if (!value->is_tensor) return;
  const TmValue *leader = tm_leading_operand(value);
  value->is_split = tm_plain((TmValue *)leader)->is_split;
  value->facts &= tm_only_ranks(tm_least_rank(tm_facts(leader)), TM_MOST_RANK);
  if (tm_is_copy_in_order((TmValue *)leader) || tm_moves(leader->effect))
    value->shape.breaks = leader->shape.breaks;
}

TmValue *tm_new_value(TmFlow *flow, TmValueKind kind, TmValue *a, TmValue *b) {
  // Walks over the graph are recursive.
  if (a && a->depth >= DEEPEST_VALUE) a = tm_unknown(flow, TM_DOUBT_LIMIT, a->place);
  if (b && b->depth >= DEEPEST_VALUE) b = tm_unknown(flow, TM_DOUBT_LIMIT, b->place);
  TmValue *value = tm_arena_reserve(&flow->arena, sizeof *value);
  int depth = a ? a->depth + 1 : 0;
  *value = (TmValue){.kind = kind,
                     .a = a,
                     .b = b,
                     .depth = b && b->depth >= depth ? b->depth + 1 : depth,
                     .facts = TM_NOTHING_KNOWN,
                     .born = flow->now};
  if (tm_is_arithmetic(value)) describe_arithmetic(value);
  return value;
}

TmValue *tm_unknown(TmFlow *flow, TmDoubt doubt, TmPlace place) {
  TmValue *value = tm_new_value(flow, TM_VALUE_UNKNOWN, NULL, NULL);
  value->number = doubt;
  value->place = place;
  value->hash = scramble(place.span.start);
  value->is_vague = true;
  return value;
}

TmValue *tm_constant(TmFlow *flow, int64_t number) {
  TmValue *value = tm_new_value(flow, TM_VALUE_CONSTANT, NULL, NULL);
  value->is_exact = number == (int32_t)number;
  value->number = (int32_t)number;
  value->hash = number ? scramble(number) : 0;
  return value;
}

TmValue *tm_index(TmFlow *flow, TmStr name) {
  TmValue *value = tm_new_value(flow, TM_VALUE_INDEX, NULL, NULL);
  value->hash = tm_name_hash(name);
  return value;
}

TmValue *tm_about(TmFlow *flow, TmValueKind kind, TmValue *tensor, int dimension, TmPlace place) {
  TmValue *value = tm_new_value(flow, kind, tensor, NULL);
  value->number = dimension;
  value->place = place;
  value->hash = kind == TM_VALUE_POINTER ? 0 : scramble(kind + 64 * dimension);
  if (kind == TM_VALUE_COUNT) tm_memory_of(tensor)->is_counted = true;
  if (kind == TM_VALUE_SIZE && !dimension) tm_memory_of(tensor)->is_measured = true;
  if (kind == TM_VALUE_STRIDE) tm_memory_of(tensor)->strides_read = true;
  if ((kind == TM_VALUE_SIZE || kind == TM_VALUE_STRIDE) && dimension < TM_ALL_DIMENSIONS)
    tm_learn(flow, tensor, tm_only_ranks(dimension < 0 ? -dimension : dimension + 1, TM_MOST_RANK));
  return value;
}

TmValue *tm_derive(TmFlow *flow, TmValue *source, TmEffect effect, TmRole role, TmPlace place) {
  TmValue *value = tm_new_value(flow, TM_VALUE_DERIVED, source, NULL);
  value->effect = effect;
  value->role = role;
  value->place = place;
  value->is_tensor = role != TM_ROLE_SAME || source->is_tensor;
  value->is_number = role == TM_ROLE_SAME && !tm_may_be_tensor(source);
  value->hash = source->hash;
  value->is_split = tm_plain(source)->is_split && role >= TM_ROLE_CONVERTED;
  value->facts &= source->facts | ~TM_MAY_BE_SPARSE;
  value->shape.units = source->shape.units;
  if (effect == TM_KEEPS ||
      (effect == TM_KEEPS_ORDER && (tm_moves(source->effect) || tm_is_copy_in_order(source))))
    value->shape.breaks = source->shape.breaks;
  return value;
}

TmValue *tm_fresh(TmFlow *flow, TmFacts facts, TmPlace place) {
  TmValue *value = tm_new_value(flow, TM_VALUE_FRESH, NULL, NULL);
  value->is_tensor = true;
  value->facts = facts;
  value->place = place;
  return value;
}

TmValue *tm_weaken(TmFlow *flow, TmValue *value) {
  if (value->kind == TM_VALUE_LIST) {
    TmValue *list = tm_list(flow, value->items, value->number, value->a);
    for (int i = 0; i < list->number; i++) list->items[i] = tm_weaken(flow, list->items[i]);
    if (list->a) list->a = tm_weaken(flow, list->a);
    return list;
  }
  if (!tm_may_be_tensor(value)) return value;
  TmValue *weak = tm_derive(flow, value, TM_KEEPS, TM_ROLE_SAME, value->place);
  weak->hides_kind = true;
  weak->facts |= TM_MAY_BE_SPARSE;
  return weak;
}

TmValue *tm_choice(TmFlow *flow, TmValue *a, uint32_t time_a, TmValue *b, uint32_t time_b) {
  if (!a || !b || a == b) return a ? a : b;
  // Tuples join item by item, so that they can still be unpacked.
  if (a->kind == TM_VALUE_LIST && b->kind == TM_VALUE_LIST && a->number == b->number &&
      a->depth < DEEPEST_LIST * DEEPEST_VALUE / 8) {
    TmValue *list = tm_list(flow, a->items, a->number, tm_choice(flow, a->a, time_a, b->a, time_b));
    for (int i = 0; i < list->number; i++)
      list->items[i] = tm_choice(flow, a->items[i], time_a, b->items[i], time_b);
    return list;
  }
  TmValue *value = tm_new_value(flow, TM_VALUE_CHOICE, a, b);
  value->times[0] = time_a;
  value->times[1] = time_b;
  value->place = a->place.module ? a->place : b->place;
  value->is_tensor = a->is_tensor || b->is_tensor;
  value->is_number = !tm_may_be_tensor(a) && !tm_may_be_tensor(b);
  value->hash = a->hash ? a->hash : b->hash;
  TmFacts either = tm_facts_at(a, time_a) | tm_facts_at(b, time_b);
  value->facts &= either | ~(TM_MAY_BE_SPARSE | TM_ANY_RANK);
  return value;
}

TmValue *tm_list(TmFlow *flow, TmValue *const *items, size_t count, TmValue *rest) {
  TmValue *list = tm_new_value(flow, TM_VALUE_LIST, rest, NULL);
  list->items = tm_arena_copy(&flow->arena, items, count * sizeof *items);
  list->number = count;
  for (size_t i = 0; i < count; i++) {
    if (items[i]->depth >= DEEPEST_VALUE)
      list->items[i] = tm_unknown(flow, TM_DOUBT_LIMIT, items[i]->place);
    if (list->items[i]->depth >= list->depth) list->depth = list->items[i]->depth + 1;
  }
  return list;
}

TmValue *tm_new_given(TmFlow *flow, TmValueKind kind, TmValue *parent, TmStr name, int number) {
  TmValue *value = tm_new_value(flow, kind, parent, NULL);
  value->name = name;
  value->number = number;
  value->born = 0;
  if (parent) value->place = parent->place;
  value->is_tensor = kind == TM_VALUE_ELEMENT && parent->is_tensor;
  value->is_number = kind == TM_VALUE_ELEMENT && parent->is_number;
  // Earlier returns knew nothing of it, but one that comes before any use does no harm to layouts.
  arrput(flow->givens,
         ((TmGiven){value, flow->has_returned ? TM_MAY_BE_SPARSE : 0, NULL, NULL, 0}));
  return value;
}

static TmField *field_of(TmFlow *flow, TmValue *object, TmStr name) {
  for (TmField *field = object->fields; field; field = field->next)
    if (tm_str_equal(field->name, name)) return field;
  TmField *field = TM_NEW(&flow->arena, TmField);
  *field = (TmField){.name = name, .next = object->fields};
  return object->fields = field;
}

// What an object holds before anything is stored in it.
static TmField *filled_field(TmFlow *flow, TmValue *object, TmStr name, TmPlace place) {
  TmField *field = field_of(flow, object, name);
  if (field->initial) return field;
  if (tm_is_given(object) && object->depth < LONGEST_PATH) {
    field->initial = tm_new_given(flow, TM_VALUE_FIELD, object, name, 0);
    field->initial->place = place;
    arrlast(flow->givens).slot = &field->value;
  } else {
    field->initial = tm_unknown(
        flow, tm_str_is(name, "saved_tensors") ? TM_DOUBT_LIMIT : TM_DOUBT_ATTRIBUTE, place);
    field->initial->born = 0;
    // A parameter's gradient has its layout, which is the model's to choose.
    if (flow->is_python && tm_str_is(name, "grad")) {
      field->initial->kind = TM_VALUE_INPUT;
      field->initial->is_tensor = true;
    }
  }
  if (!field->value) field->value = field->initial;
  return field;
}

static TmValue *holder(TmValue *value) {
  for (value = tm_plain(value); value->is_loop;) value = tm_plain(value->a);
  return value;
}

TmValue *tm_field(TmFlow *flow, TmValue *object, TmStr name, TmPlace place) {
  object = holder(object);
  if (object->kind == TM_VALUE_NONE) return object;
  TmField *field = field_of(flow, object, name);
  return field->value ? field->value : filled_field(flow, object, name, place)->value;
}

void tm_set_field(TmFlow *flow, TmValue *object, TmStr name, TmValue *value) {
  object = holder(object);
  if (object->kind == TM_VALUE_NONE) return;
  tm_keep_alive(value, UINT32_MAX);
  TmField *field = tm_is_given(object) ? filled_field(flow, object, name, value->place)
                                       : field_of(flow, object, name);
  tm_set(flow, &field->value, value);
}

// Elements are kept among the fields, under names that no field has.
static TmStr element_name(int position) {
  static const char names[] = "*0123456789:;<>?@[\\]^`{|}~!#$%&()";
  return (TmStr){names + (position >= 0 && position < 32 ? position + 1 : 0), 1};
}

static TmValue *given_element(TmFlow *flow, TmValue *list, int position, TmPlace place) {
  if (list->depth >= LONGEST_PATH) return tm_unknown(flow, TM_DOUBT_LIMIT, place);
  TmStr name = element_name(position);
  TmValue *any = *name.at == '*' ? NULL : given_element(flow, list, TM_ANY_ELEMENT, place);
  TmField *field = field_of(flow, list, name);
  if (!field->initial) {
    field->initial =
        tm_new_given(flow, TM_VALUE_ELEMENT, list, name, any ? position : TM_ANY_ELEMENT);
    field->initial->b = any;
    field->initial->hash = 1;
  }
  return field->initial;
}

static TmValue *listed_element(TmFlow *flow, TmValue *list, int position) {
  if (position < 0 && position != TM_ANY_ELEMENT && !list->a) position += list->number;
  if (position >= 0 && position < list->number) return list->items[position];
  TmValue *any = list->a;
  for (int i = 0; i < list->number && position < 0; i++) any = tm_either(flow, any, list->items[i]);
  return any;
}

static TmValue *element(TmFlow *flow, TmValue *list, int position, TmPlace place, int depth) {
  list = holder(list);
  TmValue *found = NULL;
  switch (list->kind) {
  case TM_VALUE_NONE:
  case TM_VALUE_GRADIENT:
  case TM_VALUE_INPUT: return list;
  case TM_VALUE_POINTER: return tm_index(flow, tm_str("loaded"));
  case TM_VALUE_SIZE:
  case TM_VALUE_STRIDE:
    return tm_about(flow, list->kind, list->a,
                    position == TM_ANY_ELEMENT || list->number != TM_ALL_DIMENSIONS
                        ? TM_SOME_DIMENSION
                        : position,
                    list->place);
  case TM_VALUE_LIST: found = listed_element(flow, list, position); break;
  case TM_VALUE_CHOICE:
    if (depth < DEEPEST_LIST)
      found = tm_choice(flow, element(flow, list->a, position, place, depth + 1), list->times[0],
                        element(flow, list->b, position, place, depth + 1), list->times[1]);
    break;
  default:
    if (tm_is_given(list)) found = given_element(flow, list, position, place);
  }
  // What was stored in a list may stand anywhere in it, and what was appended anywhere after the
  // rest.
  bool is_listed = list->kind == TM_VALUE_LIST && position >= 0 && position < list->number;
  for (const TmField *field = list->fields; field; field = field->next)
    if (field->value &&
        (tm_str_is(field->name, "=") || (!is_listed && tm_str_is(field->name, "+"))))
      found = tm_is_given(list) ? field->value : tm_either(flow, found, field->value);
  return found ? found
               : tm_unknown(flow,
                            list->kind == TM_VALUE_UNKNOWN && list->number > TM_DOUBT_CALLERS
                                ? (TmDoubt)list->number
                                : TM_DOUBT_SOURCE,
                            list->place.module ? list->place : place);
}

TmValue *tm_element(TmFlow *flow, TmValue *list, int position, TmPlace place) {
  return element(flow, list, position, place, 0);
}

void tm_add_element(TmFlow *flow, TmValue *list, TmValue *value, bool at_end) {
  list = holder(list);
  if (list->kind == TM_VALUE_NONE) return;
  tm_keep_alive(value, UINT32_MAX);
  TmField *added = field_of(flow, list, tm_str(at_end ? "+" : "="));
  tm_set(flow, &added->value, tm_either(flow, added->value, tm_weaken(flow, value)));
}

void tm_keep_alive(TmValue *value, uint32_t time) {
  while (value && value->last_use < time) {
    value->last_use = time;
    if (value->kind == TM_VALUE_LIST)
      for (int i = 0; i < value->number; i++) tm_keep_alive(value->items[i], time);
    else if (value->kind == TM_VALUE_CHOICE)
      tm_keep_alive(value->b, time);
    else if (value->kind != TM_VALUE_DERIVED || value->role >= TM_ROLE_ALLOCATED)
      break;
    value = value->a;
  }
}

// Evaluates expressions other than calls.
#include "analyzer/layout/trace.h"

static TmValue *unknown(TmTrace *t, const TmNode *node) {
  return tm_value(t, TM_VALUE_UNKNOWN, NULL, node);
}

static TmValue *evaluate_name(TmTrace *t, const TmNode *node) {
  if (tm_is_null(node)) return tm_number(t, 0, node);
  if (!node->variable) return unknown(t, node);
  TmValue **slot = &t->frame->slots[node->variable->index];
  // In a kernel, a name from outside can only be a constant.
  if (!*slot)
    *slot = t->frame->on_device && !node->variable->declaration ? tm_number(t, 0, node)
                                                                : unknown(t, node);
  return *slot;
}

static TmValue *test_of(TmTrace *t, TmValue *subject, TmFactKind fact, const TmNode *node) {
  TmValue *test = tm_value(t, TM_VALUE_TEST, subject, node);
  test->tested = fact;
  return test;
}

static TmValue *evaluate_member(TmTrace *t, const TmNode *node) {
  TmStr name = node->name;
  if (tm_str_in(node[1].name, "threadIdx blockIdx")) return tm_number(t, TM_TERM_UNIT, node);
  if (tm_str_in(node[1].name, "blockDim gridDim")) return tm_number(t, 0, node);
  TmValue *object = tm_evaluate(t, node + 1);
  if (t->frame->unit->outline->language == TM_PYTHON && tm_may_be_tensor(object)) {
    if (tm_str_is(name, "shape")) return tm_value(t, TM_VALUE_SHAPE, object, node);
    if (tm_str_in(name, "ndim dtype device")) return tm_number(t, 0, node);
    if (tm_str_is(name, "data")) return object;
    if (tm_str_in(name, "T mT")) return tm_value(t, TM_VALUE_PERMUTED, object, node);
    if (tm_str_is(name, "is_sparse")) return test_of(t, object, TM_FACT_SPARSE, node);
    if (tm_str_in(name, "saved_tensors saved_variables"))
      return tm_value(t, TM_VALUE_SAVED, NULL, node);
  }
  return *tm_member_slot(t, object, name);
}

static bool is_address_taken(const TmNode *node) {
  return node->parent->kind == TM_UNARY && tm_str_is(node->parent->name, "&");
}

// `inputs[0]` is the same tensor each time, until the list is changed.
static TmValue *element_at(TmTrace *t, const TmNode *node, TmValue *object, int64_t position) {
  if (position < 0 || object->is_tensor) return tm_element(t, object, position, node);
  TmValue **slot = tm_member_slot(t, object, tm_last(node)->name);
  if (!(*slot)->place.node) *slot = tm_element(t, object, position, node);
  return *slot;
}

// Indices and slices give a view. Another tensor as an index gives a copy.
static TmValue *index_tensor(TmTrace *t, const TmNode *node, TmValue *object) {
  bool slices = false, gathers = false, is_whole = true;
  int64_t position = -1;
  for (const TmNode *index = tm_next(node + 1); index; index = tm_next(index)) {
    TmValue *value = tm_evaluate(t, index);
    slices |= index->kind == TM_SLICE;
    gathers |= value->is_tensor || (index->kind != TM_SLICE && value->kind != TM_VALUE_NUMBER);
    is_whole &= tm_is_null(index) || (index->kind == TM_SLICE && index->size == 1);
    if (!tm_integer(index, &position)) position = -1;
  }
  if (object->kind == TM_VALUE_NUMBER || (slices && !tm_may_be_tensor(object))) return object;
  if (!tm_may_be_tensor(object)) return tm_element(t, object, position, node);
  if (gathers) tm_mark_read(t, object);
  if (gathers && object->is_tensor) return tm_value(t, TM_VALUE_OPAQUE, object, node);
  if (!slices)
    return gathers ? unknown(t, node)
                   : element_at(t, node, object, tm_child(node, 2) ? -1 : position);
  bool is_tensor = object->is_tensor || tm_child(node, 2);
  if (is_tensor) tm_use_as_strided(t, object);
  TmValue *part = tm_value(t,
                           !is_tensor ? TM_VALUE_ELEMENT
                           : is_whole ? TM_VALUE_ALIAS
                                      : TM_VALUE_PART,
                           object, node);
  part->is_strided = is_tensor;
  return part;
}

static TmValue *indexed_address(TmTrace *t, const TmNode *node, TmValue *pointer) {
  return tm_next(node + 1)
             ? tm_arithmetic(t, tm_str("+"), pointer, tm_evaluate(t, tm_next(node + 1)), node)
             : pointer;
}

static bool is_cpp(const TmTrace *t) { return t->frame->unit->outline->language == TM_CPP; }

static TmValue *evaluate_index(TmTrace *t, const TmNode *node) {
  TmValue *object = tm_evaluate(t, node + 1);
  if (!tm_is_address(object) || !is_cpp(t)) return index_tensor(t, node, object);
  TmValue *address = indexed_address(t, node, object);
  return is_address_taken(node) ? address : tm_access(t, address, false, node);
}

void tm_store(TmTrace *t, const TmNode *target, TmValue *value) {
  if (target->kind != TM_MEMBER && target->kind != TM_INDEX && target->kind != TM_UNARY) {
    tm_evaluate(t, target);
    return;
  }
  TmValue *object = tm_evaluate(t, target + 1);
  tm_mark_read(t, value);
  if (target->kind != TM_MEMBER && tm_is_address(object)) {
    tm_access(t, indexed_address(t, target, object), true, target);
    return;
  }
  if (tm_is_address(value) && target->kind != TM_UNARY) {
    if (!object->group) object->group = tm_new_group(t);
    tm_record(
        t,
        (TmEvent){
            .kind = TM_EVENT_HANDED, .tensor = value->of, .address = value, .group = object->group},
        target->parent);
  }
  object->is_followed |= value->is_followed;
  if (target->kind == TM_MEMBER) {
    if (tm_str_is(target->name, "data") && target[1].variable)
      tm_bind(t, target + 1, value);
    else
      tm_set(t, tm_member_slot(t, object, target->name), value);
    return;
  }
  for (const TmNode *index = tm_next(target + 1); index; index = tm_next(index))
    tm_evaluate(t, index);
  if (!object->is_tensor) object->members = NULL;
  if (object->kind == TM_VALUE_ITEMS)
    object->other = tm_choice(t, object->other, value);
  else if (object->is_tensor)
    tm_record(t, (TmEvent){.kind = TM_EVENT_WRITTEN, .tensor = object, .writes = true},
              target->parent);
}

static TmValue *evaluate_unary(TmTrace *t, const TmNode *node) {
  TmValue *operand = tm_evaluate(t, node + 1);
  if (tm_str_in(node->name, "! not")) return tm_value(t, TM_VALUE_NOT, operand, node);
  if (tm_str_is(node->name, "*") && tm_is_address(operand))
    return tm_access(t, operand, false, node);
  if (tm_str_in(node->name, "- ~") && tm_may_be_tensor(operand))
    return tm_elementwise(t, operand, NULL, node);
  return operand;
}

// The `x` of `x.dim()` and `len(x.shape)`, or NULL.
static const TmNode *tensor_whose_rank(const TmNode *rank) {
  if (tm_is_call(rank, "dim ndimension")) return tm_receiver(rank);
  if (tm_is_call(rank, "len") && tm_argument(rank, 0)) rank = tm_argument(rank, 0);
  return rank->kind == TM_MEMBER && tm_str_in(rank->name, "ndim shape") ? rank + 1 : NULL;
}

static TmValue *compare(TmTrace *t, const TmNode *node, TmValue *left, TmValue *right) {
  int64_t rank;
  const TmNode *tensor = tm_integer(tm_next(node + 1), &rank) ? tensor_whose_rank(node + 1) : NULL;
  if (tensor && tensor->variable && rank > 1 && rank < UINT8_MAX && tm_str_in(node->name, "== !="))
    tm_note_rank(tm_evaluate(t, tensor), rank, true);
  if (tensor && tensor->variable && rank <= 1 && tm_str_in(node->name, "== != <= >")) {
    TmValue *test = test_of(t, tm_evaluate(t, tensor), TM_FACT_CONTIGUOUS, node);
    return tm_str_in(node->name, "== <=") ? test : tm_value(t, TM_VALUE_NOT, test, node);
  }
  TmValue *sides[] = {left, right};
  for (int i = 0; i < 2; i++) {
    TmValue *owner = sides[i]->kind == TM_VALUE_STRIDES ? sides[i]->of : sides[i]->stride_of;
    if (owner) tm_mark_strides_read(owner, true);
  }
  bool is_mask =
      (left->is_tensor || right->is_tensor) && !tm_str_has(node->name, "i"); // not `is` or `in`
  return is_mask ? tm_elementwise(t, left, right, node) : tm_number(t, 0, node);
}

TmValue *tm_operate(TmTrace *t, TmStr symbol, TmValue *left, TmValue *right, const TmNode *node) {
  bool is_index = left->terms || right->terms || tm_is_address(left) || tm_is_address(right);
  bool has_tensor = left->is_tensor || right->is_tensor;
  if (!has_tensor &&
      (t->frame->on_device || is_index || !(tm_may_be_tensor(left) || tm_may_be_tensor(right))))
    return tm_arithmetic(t, symbol, left, right, node);
  TmValue *result = tm_elementwise(t, left, right, node);
  if (tm_str_is(symbol, "@")) result->kind = TM_VALUE_OPAQUE;
  return result;
}

static TmValue *evaluate_binary(TmTrace *t, const TmNode *node) {
  TmValue *left = tm_evaluate(t, node + 1), *right = left;
  for (const TmNode *operand = tm_next(node + 1); operand; operand = tm_next(operand))
    right = tm_evaluate(t, operand);
  if (tm_str_is(node->name, ",")) return right;
  if (tm_str_in(node->name, "&& and || or")) {
    TmValue *both =
        tm_value(t, tm_str_in(node->name, "&& and") ? TM_VALUE_AND : TM_VALUE_OR, left, node);
    both->other = right;
    return both;
  }
  bool compares = tm_str_in(node->name, "== != < > <= >=") || tm_str_has(node->name, "i");
  return compares ? compare(t, node, left, right) : tm_operate(t, node->name, left, right, node);
}

static TmValue *evaluate_list(TmTrace *t, const TmNode *node) {
  TmValue **items = NULL, *any = NULL;
  TM_EACH_CHILD(child, node) {
    arrput(items, tm_evaluate(t, child));
    if (child->kind == TM_SPLAT) any = arrlast(items) = tm_element(t, arrlast(items), -1, child);
  }
  TmValue *list = tm_items(t, items, arrlenu(items), node);
  list->other = any;
  arrfree(items);
  return list;
}

static TmValue *evaluate_comprehension(TmTrace *t, const TmNode *node) {
  TmValue *list = tm_items(t, NULL, 0, node);
  TM_EACH_CHILD(child, node) list->other = tm_run_node(t, child);
  list->is_followed = list->other && list->other->is_followed;
  return list;
}

static TmValue *evaluate_function(TmTrace *t, const TmNode *node) {
  TmValue *closure = tm_value(t, TM_VALUE_CLOSURE, NULL, node);
  closure->frame = t->frame;
  if (node->variable) tm_set(t, &t->frame->slots[node->variable->index], closure);
  if (!t->frame->call.node) arrput(t->closures, closure);
  return closure;
}

// Whatever is inside may be kept and used.
static TmValue *evaluate_other(TmTrace *t, const TmNode *node) {
  TM_EACH_CHILD(child, node) {
    TmValue *value = tm_run_node(t, child);
    if (value) tm_mark_read(t, value);
  }
  return node->kind == TM_STRING ? tm_number(t, 0, node) : unknown(t, node);
}

TmValue *tm_evaluate(TmTrace *t, const TmNode *node) {
  TmValue *value = NULL;
  switch (node->kind) {
  case TM_NAME: return evaluate_name(t, node);
  case TM_LITERAL: return tm_number(t, 0, node);
  case TM_MEMBER: return evaluate_member(t, node);
  case TM_CALL: return tm_evaluate_call(t, node);
  case TM_KEYWORD:
  case TM_SPLAT:
  case TM_CAST: return tm_evaluate(t, node + 1);
  case TM_INDEX: return evaluate_index(t, node);
  case TM_UNARY: return evaluate_unary(t, node);
  case TM_BINARY: return evaluate_binary(t, node);
  case TM_LIST: return evaluate_list(t, node);
  case TM_COMPREHENSION: return evaluate_comprehension(t, node);
  case TM_FUNCTION: return evaluate_function(t, node);
  case TM_CONDITIONAL:
    value = tm_branch(t, tm_evaluate(t, node + 1), tm_child(node, 1), tm_child(node, 2));
    break;
  case TM_SLICE:
  case TM_STRING:
  case TM_PARAMETER:
  case TM_DECORATOR:
  case TM_OTHER:
  case TM_ERROR: return evaluate_other(t, node);
  default: value = tm_run_node(t, node);
  }
  return value ? value : unknown(t, node);
}

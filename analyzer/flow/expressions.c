#include "analyzer/flow/flow.h"
#include "analyzer/meaning/format_argument.h"

static TmValue *evaluate_literal(TmFlow *flow, const TmNode *node) {
  int64_t number;
  if (tm_is_null(node)) return flow->none;
  if (tm_str_in(node->name, "true True false False"))
    return tm_constant(flow, (*node->name.at | 32) == 't');
  if (tm_integer(node, &number)) return tm_constant(flow, number);
  return tm_new_value(flow, TM_VALUE_CONSTANT, NULL, NULL);
}

static TmValue *evaluate_string(TmFlow *flow, const TmNode *node) {
  TM_EACH_CHILD(field, node) tm_evaluate(flow, field);
  TmValue *value = tm_new_value(flow, TM_VALUE_STRING, NULL, NULL);
  if (node->span.end > node->span.start + 1)
    value->name =
        tm_source_text(flow->module->source, (TmSpan){node->span.start + 1, node->span.end - 1});
  return value;
}

static TmValue *foreign_member(TmFlow *flow, TmValue *object, const TmNode *node) {
  TmStr name = node->name;
  bool is_torch = object->number == TM_LIBRARY_TORCH;
  bool is_format = is_torch && tm_str_hints(name, "_format channels_last");
  TmValue *value = tm_new_value(flow, is_format ? TM_VALUE_FORMAT : TM_VALUE_FOREIGN, object, NULL);
  value->name = name;
  value->hash = tm_name_hash(name);
  value->number = object->number;
  if (is_format)
    value->number = tm_format_spelled(name);
  else if (is_torch && tm_str_is(name, "ops"))
    value->number = TM_LIBRARY_TORCH_OPS;
  else if (is_torch && !tm_str_in(object->name, "torch functional _VF Tensor"))
    value->number = tm_str_is(name, "functional") ? TM_LIBRARY_TORCH : TM_LIBRARY_TORCH_OTHER;
  else if (object->number == TM_LIBRARY_BUILT_IN)
    value->number = TM_LIBRARY_OTHER;
  return value;
}

static TmValue *tensor_attribute(TmFlow *flow, TmValue *object, const TmNode *node) {
  TmStr name = node->name;
  TmPlace place = tm_whole_place(flow, node + 1);
  if (tm_str_is(name, "shape"))
    return tm_about(flow, TM_VALUE_SIZE, object, TM_ALL_DIMENSIONS, place);
  if (tm_str_is(name, "ndim")) return tm_about(flow, TM_VALUE_RANK, object, 0, place);
  if (tm_str_is(name, "layout")) return tm_about(flow, TM_VALUE_KIND, object, 0, place);
  if (tm_str_in(name, "dtype device")) return tm_new_value(flow, TM_VALUE_OPTIONS, NULL, NULL);
  if (tm_str_is(name, "data") && (object->is_tensor || !flow->self || object != flow->self))
    return object;
  if (tm_str_in(name, "T mT") &&
      (object->is_tensor || object->kind != TM_VALUE_PARAMETER || object != flow->self))
    return tm_swap_dimensions(flow, object, -2, -1, (TmPlace){flow->module, node->name_span});
  if (tm_str_is(name, "is_contiguous")) return tm_constant(flow, 1); // a method is always true
  if (!tm_str_is(name, "requires_grad")) return NULL;
  TmValue *copy = tm_plain(object);
  if (flow->in_forward && copy->kind == TM_VALUE_CHOICE && copy->b)
    copy = tm_may_be_copy(copy->a) ? copy->a : copy->b;
  if (flow->in_forward && tm_may_be_copy(copy) && copy->role == TM_ROLE_PACKED)
    tm_need(flow, (TmNeed){copy->a, .bad = TM_NOT_PACKED, .time = copy->born, .site = place,
                           .use = {TM_USE_LOST_FLAG, .place = {flow->module, node->name_span},
                                   .other = copy->place}});
  return tm_new_value(flow, TM_VALUE_CONSTANT, NULL, NULL);
}

TmValue *tm_member(TmFlow *flow, TmValue *object, const TmNode *node) {
  TmStr name = node->name;
  TmValue *plain = tm_plain(object);
  flow->summary.is_near_sparse |=
      flow->is_python && tm_str_hints(name, "sparse mkldnn quantized coalesce");
  if (plain->kind == TM_VALUE_FOREIGN) return foreign_member(flow, plain, node);
  if (plain->kind == TM_VALUE_INDEX) {
    TmValue *index = tm_index(flow, name);
    index->hash += plain->hash;
    return index;
  }
  if (plain->kind == TM_VALUE_CODE) {
    if (plain->meaning->count && tm_str_is(name, "run")) return plain; // of a Triton kernel
    TmValue *member =
        tm_from_meaning(flow, tm_member_meaning(flow->view, plain->meaning, name), name);
    if (member->kind == TM_VALUE_FOREIGN) member->number = TM_LIBRARY_OTHER;
    return member;
  }
  if (tm_accessed(plain) != plain && flow->is_python && tm_str_is(name, "ctypes"))
    return tm_pointer_to(flow, plain->a, plain->place);
  if (plain->kind == TM_VALUE_LIST && plain->number == 2 && tm_str_in(name, "values indices"))
    return tm_weaken(flow, plain->items[*name.at == 'i']);
  // TH's `x->storage->data`.
  if (!flow->is_python && plain->is_single && tm_str_is(name, "storage"))
    return tm_pointer_to(flow, object, tm_whole_place(flow, node + 1));
  if (plain->kind == TM_VALUE_POINTER && tm_str_is(name, "data")) return plain;
  TmValue *attribute =
      flow->is_python && tm_may_be_tensor(object) ? tensor_attribute(flow, object, node) : NULL;
  if (attribute) return attribute;
  if (tm_str_is(name, "saved_variables")) name = tm_str("saved_tensors");
  TmValue *field = tm_field(flow, object, name, tm_whole_place(flow, node));
  return tm_is_given(field) ? field : tm_weaken(flow, field);
}

static TmValue *slice_dimensions(TmFlow *flow, TmValue *all, const TmNode *slice) {
  TmValue *some = tm_about(flow, all->kind, all->a, TM_SEVERAL_DIMENSIONS, all->place);
  int64_t bound;
  if (slice->kind == TM_SLICE && tm_child_count(slice) == 1 && tm_integer(slice + 1, &bound) &&
      (bound < 0) == (*slice->name.at == ':') && llabs(bound) <= TM_MOST_RANK)
    some->otherwise = llabs(bound);
  return some;
}

static TmValue *evaluate_index(TmFlow *flow, const TmNode *node) {
  enum { MOST_INDICES = 8 };
  TmValue *object = tm_evaluate(flow, node + 1), *indices[MOST_INDICES], *plain = tm_plain(object);
  size_t count = 0;
  for (const TmNode *child = tm_next(node + 1); child; child = tm_next(child), count++) {
    TmValue *index = tm_evaluate(flow, child);
    if (count < MOST_INDICES) indices[count] = index;
  }
  TmPlace place = tm_whole_place(flow, node);
  if (!count || count > MOST_INDICES) return tm_unknown(flow, TM_DOUBT_SOURCE, place);
  const TmNode *first = tm_next(node + 1);
  bool is_slice = count > 1 || first->kind == TM_SLICE || indices[0]->kind == TM_VALUE_NONE;
  if (plain->kind == TM_VALUE_CODE || plain->kind == TM_VALUE_CLOSURE) return object;
  if (plain->kind == TM_VALUE_SIZE || plain->kind == TM_VALUE_STRIDE) {
    if (is_slice) return slice_dimensions(flow, plain, first);
    int dimension = tm_dimension(indices[0]);
    return tm_element(flow, plain, dimension == TM_SOME_DIMENSION ? TM_ANY_ELEMENT : dimension,
                      place);
  }
  if (indices[0]->kind == TM_VALUE_STRING)
    return tm_weaken(flow, tm_field(flow, object, indices[0]->name, place));
  if (is_slice && plain->kind == TM_VALUE_LIST)
    return tm_list(flow, NULL, 0, tm_element(flow, plain, TM_ANY_ELEMENT, place));
  // In a kernel, `offsets[:, None]` only arranges numbers.
  if (is_slice && !tm_may_be_tensor(object)) return object;
  if (is_slice || plain->is_single ||
      (object->is_tensor && !tm_is_given(plain) && plain->kind != TM_VALUE_GRADIENT &&
       plain->kind != TM_VALUE_INPUT && plain->kind != TM_VALUE_UNKNOWN))
    return tm_subscript(flow, object, node, first, indices);
  if (!flow->is_python && !object->is_tensor && plain->kind != TM_VALUE_LIST &&
      indices[0]->kind != TM_VALUE_POINTER) {
    TmValue *address = tm_new_value(flow, TM_VALUE_SUM, object, indices[0]);
    const TmNode *parent = node->parent;
    if (parent->kind == TM_UNARY && tm_str_is(parent->name, "&")) return address;
    tm_access(flow, (TmAccess){address, NULL, false, place}, 0, (TmPlace){0});
    if (!tm_is_given(plain) || plain->is_address)
      return tm_new_value(flow, TM_VALUE_MIX, tm_index(flow, tm_str("loaded")), indices[0]);
  }
  // Indexing by a tensor makes a new one.
  if (indices[0]->is_tensor ||
      (flow->is_python && object->is_tensor && tm_may_be_tensor(indices[0])))
    return tm_unknown(flow, TM_DOUBT_SHAPE, place);
  TmValue *element =
      tm_element(flow, object, indices[0]->is_exact ? indices[0]->number : TM_ANY_ELEMENT, place);
  return tm_is_given(element) ? element : tm_weaken(flow, element);
}

void tm_take_row(TmFlow *flow, const TmNode *row, const TmNode *use) {
  uint8_t rank = 1;
  for (; row->kind == TM_INDEX; row++) rank++;
  if (row->kind != TM_NAME) return;
  TmValue *accessor = tm_plain(tm_read_name(flow, row));
  TmNeed need = {tm_accessed(accessor), .bad = TM_LAST_STRIDE_NOT_1, .site = accessor->place,
                 .use = {TM_USE_SOME_STRIDES, .rank = rank, .is_written = true,
                         .place = tm_whole_place(flow, use)}};
  need.belongs_to_caller = accessor->kind == TM_VALUE_PARAMETER && row->variable->declaration &&
                           tm_str_has(row->variable->declaration->type, "Accessor");
  if (need.tensor != accessor || need.belongs_to_caller) tm_need(flow, need);
}

static bool starts_row(const TmNode *element) {
  int64_t last = -1;
  return element->kind == TM_INDEX && tm_integer(tm_last(element), &last) && !last;
}

static TmValue *evaluate_unary(TmFlow *flow, const TmNode *node) {
  TmValue *operand = tm_evaluate(flow, node + 1);
  switch (*node->name.at) {
  case '!':
  case 'n': return tm_new_value(flow, TM_VALUE_NOT, operand, NULL);
  case '&':
    if (starts_row(node + 1) && !tm_str_hints(node->parent->name, "atomic"))
      tm_take_row(flow, node + 2, node);
    if (node[1].variable && operand->is_tensor) node[1].variable->is_shared = true;
    return operand;
  case '*':
    if (operand->is_tensor || operand->kind == TM_VALUE_OBJECT || operand->kind == TM_VALUE_LIST)
      return operand;
    tm_access(flow, (TmAccess){operand, NULL, false, tm_place(flow, node)}, 0, (TmPlace){0});
    return tm_is_given(tm_plain(operand)) && !operand->is_address
               ? operand
               : tm_index(flow, tm_str("loaded"));
  default: break;
  }
  if (node->name.len == 2) {
    tm_assign(flow, node + 1, tm_new_value(flow, TM_VALUE_SUM, operand, tm_constant(flow, 1)));
    return operand;
  }
  if (operand->is_exact && *node->name.at == '-')
    return tm_constant(flow, -(int64_t)operand->number);
  tm_keep_alive(operand, flow->now);
  return tm_new_value(flow, TM_VALUE_MIX, operand, NULL);
}

static TmValue *evaluate_logical(TmFlow *flow, const TmNode *node, TmValue *left, bool is_and) {
  TmJunction junction = tm_fork(flow);
  tm_assume(flow, left, is_and);
  TmValue *right = tm_evaluate(flow, tm_next(node + 1));
  tm_next_path(flow, &junction);
  tm_arrive(flow, &junction);
  tm_meet(flow, &junction, NULL);
  // `out or make()` gives one of the two.
  if (flow->is_python && right->is_tensor && !tm_is_condition(left))
    return tm_either(flow, left, right);
  return tm_new_value(flow, is_and ? TM_VALUE_AND : TM_VALUE_OR, left, right);
}

TmValue *tm_concatenate(TmFlow *flow, TmValue *a, TmValue *b, TmPlace place) {
  enum { LONGEST_LIST = 256 };
  if (a->kind != TM_VALUE_LIST || b->kind != TM_VALUE_LIST || a->a || a->fields || b->fields ||
      a->number + b->number > LONGEST_LIST)
    return tm_list(flow, NULL, 0,
                   tm_either(flow, tm_element(flow, a, TM_ANY_ELEMENT, place),
                             tm_element(flow, b, TM_ANY_ELEMENT, place)));
  TmValue **items = NULL;
  for (int i = 0; i < a->number + b->number; i++)
    arrput(items, i < a->number ? a->items[i] : b->items[i - a->number]);
  TmValue *list = tm_list(flow, items, arrlenu(items), b->a);
  arrfree(items);
  return list;
}

static TmValue *evaluate_binary(TmFlow *flow, const TmNode *node) {
  TmStr sign = node->name;
  TmValue *a = tm_evaluate(flow, node + 1), *b = a;
  if (tm_str_in(sign, "&& and || or"))
    return evaluate_logical(flow, node, a, tm_str_in(sign, "&& and"));
  const TmNode *second = tm_next(node + 1);
  TmValue *chain = NULL; // of `a == b == c`
  for (const TmNode *operand = second; operand; operand = tm_next(operand)) {
    TmValue *left = b;
    b = tm_evaluate(flow, operand);
    if (!tm_next(second) || a->kind != TM_VALUE_STRIDE || !tm_str_is(sign, "==")) continue;
    TmValue *link = tm_comparison(flow, sign, left, b);
    chain = chain ? tm_new_value(flow, TM_VALUE_AND, chain, link) : link;
  }
  if (chain) return chain;
  if (*sign.at == ',') return b;
  tm_keep_alive(a, flow->now);
  tm_keep_alive(b, flow->now);
  if (*sign.at == '@') return tm_unknown(flow, TM_DOUBT_OPERATOR, tm_place(flow, node));
  if (strchr("=!<>in", *sign.at) && !tm_str_in(sign, "<< >>"))
    return tm_next(second) ? tm_new_value(flow, TM_VALUE_MIX, a, b)
                           : tm_comparison(flow, sign, a, b);
  if (*sign.at == '+' && (a->kind == TM_VALUE_LIST || b->kind == TM_VALUE_LIST))
    return tm_concatenate(flow, a, b, tm_place(flow, node));
  if (tm_is_condition(a) && tm_is_condition(b) && strchr("&|", *sign.at))
    return tm_new_value(flow, *sign.at == '&' ? TM_VALUE_AND : TM_VALUE_OR, a, b);
  if (*sign.at == '-' && b->is_exact) b = tm_constant(flow, -(int64_t)b->number);
  // `2 ** x` is contiguous, unlike the other operators' results.
  if (tm_str_is(sign, "**") && a->kind == TM_VALUE_CONSTANT && b->is_tensor)
    return tm_fresh(flow, TM_NOTHING_KNOWN, tm_place(flow, node));
  TmValue *value = tm_new_value(flow,
                                strchr("+-", *sign.at) ? TM_VALUE_SUM
                                : tm_str_is(sign, "*") ? TM_VALUE_PRODUCT
                                                       : TM_VALUE_MIX,
                                a, b);
  value->place = tm_whole_place(flow, node);
  // What is left of an address after `%` or `&` is a number.
  value->is_vague = strchr("%&", *sign.at);
  return value;
}

static TmValue *evaluate_conditional(TmFlow *flow, const TmNode *node) {
  TmValue *condition = tm_evaluate(flow, node + 1), *results[2];
  if (condition->is_exact) return tm_evaluate(flow, tm_child(node, condition->number ? 1 : 2));
  uint32_t times[2];
  TmJunction junction = tm_fork(flow);
  for (int arm = 0; arm < 2; arm++) {
    tm_assume(flow, condition, !arm);
    results[arm] = tm_evaluate(flow, tm_child(node, 1 + arm));
    times[arm] = flow->now;
    tm_next_path(flow, &junction);
  }
  tm_meet(flow, &junction, condition);
  TmValue *value = tm_choice(flow, results[0], times[0], results[1], times[1]);
  if (value->kind == TM_VALUE_CHOICE && value != results[0]) value->condition = condition;
  return value;
}

static TmValue *evaluate_list(TmFlow *flow, const TmNode *node) {
  TmValue **items = NULL, *rest = NULL, *object = NULL;
  TM_EACH_CHILD(child, node) {
    bool is_wrapped = child->kind == TM_SPLAT || child->kind == TM_KEYWORD;
    TmValue *item = tm_evaluate(flow, child + is_wrapped);
    if (child->kind == TM_KEYWORD) {
      if (!object) object = tm_new_value(flow, TM_VALUE_OBJECT, NULL, NULL);
      tm_set_field(flow, object, child->name, item);
    } else if (child->kind == TM_SPLAT && item->kind == TM_VALUE_LIST && !item->a && !rest &&
               item->number < 64) {
      for (int i = 0; i < item->number; i++) arrput(items, item->items[i]);
    } else if (child->kind == TM_SPLAT || rest) {
      rest = tm_either(flow, rest,
                       is_wrapped ? tm_element(flow, item, TM_ANY_ELEMENT, tm_place(flow, child))
                                  : item);
    } else {
      arrput(items, item);
    }
  }
  TmValue *list = object ? object : tm_list(flow, items, arrlenu(items), rest);
  list->place = tm_whole_place(flow, node);
  arrfree(items);
  return list;
}

// In `wrapper(context, *args)`, what stands before the rest is often only passed on.
static uint8_t count_spared(const TmNode *wrapper) {
  uint8_t count = 0;
  TM_EACH_CHILD(parameter, wrapper) {
    if (parameter->kind != TM_PARAMETER || !parameter->variable) continue;
    if (parameter->flags & TM_VARIADIC) return count;
    const TmNode *use = parameter->variable->first_use;
    if (!use || use->next_use || use->parent->kind != TM_CALL || !use->parent[1].variable ||
        !use->parent[1].variable->declaration)
      break;
    count++;
  }
  return 0;
}

// A function that is called only by its name is run at those calls. Any other is run by code that
// we cannot see, and so once at the end.
static TmValue *evaluate_function(TmFlow *flow, const TmNode *node) {
  const TmFunction *own = flow->is_python ? NULL : tm_function_at(flow->module, node->span.start);
  if (own && own->is_lambda && own != flow->function) return flow->none;
  TM_EACH_CHILD(child, node)
    if (child->kind == TM_DECORATOR || (child->kind == TM_PARAMETER && child->size > 1))
      tm_evaluate(flow, child + 1);
  TmValue *closure = tm_new_value(flow, TM_VALUE_CLOSURE, NULL, NULL);
  closure->node = node;
  if (flow->is_python && node->name.len) flow->summary.spared = count_spared(node);
  if (node->variable) tm_set(flow, &flow->variables[node->variable->index], closure);
  const TmNode *parent = node->parent;
  const TmVariable *variable = node->variable               ? node->variable
                               : parent->kind == TM_DECLARE ? parent->variable
                               : parent->kind == TM_ASSIGN  ? parent[1].variable
                                                            : NULL;
  closure->is_vague = !variable || node[1].kind == TM_DECORATOR || node->flags & TM_CLASS;
  for (const TmNode *use = variable ? variable->first_use : NULL; use; use = use->next_use)
    closure->is_vague |=
        use != parent + 1 && !(use->parent->kind == TM_CALL && use == use->parent + 1);
  arrput(flow->closures, closure);
  return closure;
}

static TmValue *evaluate_other(TmFlow *flow, const TmNode *node) {
  TmValue *object = NULL;
  TM_EACH_CHILD(child, node) {
    if (node->flags & (TM_IMPORT | TM_SHARED)) {
      if (node->flags & TM_IMPORT && child->variable && child->variable->declaration)
        tm_set(flow, &flow->variables[child->variable->index],
               tm_unknown(flow, TM_DOUBT_SOURCE, tm_place(flow, child)));
    } else if (child->kind == TM_OTHER && child->size > 2 && child[1].kind == TM_STRING &&
               tm_next(child + 1)) {
      if (!object) object = tm_new_value(flow, TM_VALUE_OBJECT, NULL, NULL);
      TmStr key = tm_evaluate(flow, child + 1)->name;
      tm_set_field(flow, object, key, tm_evaluate(flow, tm_next(child + 1)));
    } else if (child->kind >= TM_STATEMENT && child->kind <= TM_ASSERT) {
      tm_run_statement(flow, child);
    } else {
      tm_keep_alive(tm_evaluate(flow, child), UINT32_MAX);
    }
  }
  // A generator may never be resumed, and a label can be reached from anywhere.
  flow->exits += node->flags & TM_YIELD || node->kind == TM_ERROR;
  flow->guards += !flow->is_python && node->kind == TM_OTHER && node->name.len && node->size == 1 &&
                  node->parent->kind == TM_BLOCK;
  return object ? object
                : tm_unknown(flow, node->kind == TM_ERROR ? TM_DOUBT_SYNTAX : TM_DOUBT_SOURCE,
                             tm_place(flow, node));
}

// An address may arrive as an integer.
static TmValue *evaluate_cast(TmFlow *flow, const TmNode *node) {
  TmValue *value = tm_evaluate(flow, node + 1);
  if (value->kind == TM_VALUE_PARAMETER && value->is_number && tm_str_ends(node->type, "*")) {
    value->is_number = false;
    value->is_address = true;
  }
  return value;
}

TmValue *tm_evaluate(TmFlow *flow, const TmNode *node) {
  if (!tm_spend(flow)) return flow->none;
  // Broken code can lack an operand.
  if (!node) return tm_unknown(flow, TM_DOUBT_SYNTAX, tm_place(flow, flow->frame->node));
  switch (node->kind) {
  case TM_NAME: return tm_read_name(flow, node);
  case TM_LITERAL: return evaluate_literal(flow, node);
  case TM_STRING: return evaluate_string(flow, node);
  case TM_MEMBER: return tm_member(flow, tm_evaluate(flow, node + 1), node);
  case TM_CALL: return tm_evaluate_call(flow, node);
  case TM_INDEX: return evaluate_index(flow, node);
  case TM_UNARY: return evaluate_unary(flow, node);
  case TM_BINARY: return evaluate_binary(flow, node);
  case TM_CONDITIONAL: return evaluate_conditional(flow, node);
  case TM_LIST: return evaluate_list(flow, node);
  case TM_ASSIGN: return tm_run_assignment(flow, node);
  case TM_FUNCTION: return evaluate_function(flow, node);
  case TM_COMPREHENSION: return tm_run_comprehension(flow, node);
  case TM_CAST: return evaluate_cast(flow, node);
  case TM_KEYWORD:
  case TM_SPLAT: return tm_evaluate(flow, node + 1);
  case TM_SLICE:
  case TM_OTHER:
  case TM_ERROR:
  case TM_DECORATOR:
  case TM_PARAMETER: return evaluate_other(flow, node);
  default: break;
  }
  // A macro's argument, which the macro may run or not.
  TmJunction junction = tm_fork(flow);
  tm_next_path(flow, &junction);
  TmFrame frame = {.node = node, .returns = &junction, .outer = flow->frame};
  flow->frame = &frame;
  tm_run_statement(flow, node);
  flow->frame = frame.outer;
  tm_arrive(flow, &junction);
  tm_meet(flow, &junction, NULL);
  return flow->none;
}

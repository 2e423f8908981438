// What PyTorch's own functions and methods do to abstract tensors.
#include "analyzer/layout/trace.h"
#include "analyzer/meaning/format_argument.h"
#include "analyzer/meaning/names.h"
#include "analyzer/meaning/tensor_api.h"
#include "analyzer/meaning/types.h"

// A call seen as a method, whichever way it is spelled.
typedef struct {
  const TmNode *node;
  TmStr name;
  TmValue *self, **rest;
  size_t count;
  const TmNode *first; // the argument that `rest` starts with
} Operation;

static TmValue *strided_tensor(TmTrace *t, TmValueKind kind, const Operation *op) {
  tm_use_as_strided(t, op->self);
  if (kind == TM_VALUE_PACKED || kind == TM_VALUE_RESHAPED)
    tm_mark_read(t, op->self); // it may be copied
  TmValue *value = tm_value(t, kind, op->self, op->node);
  value->is_strided = true;
  return value;
}

TmValue *tm_elementwise(TmTrace *t, TmValue *first, TmValue *second, const TmNode *node) {
  if (second &&
      (!tm_may_be_tensor(first) || (second->is_tensor && first->kind == TM_VALUE_UNKNOWN)))
    return tm_elementwise(t, second, tm_may_be_tensor(first) ? first : NULL, node);
  TmValue *result = tm_value(t, TM_VALUE_KEPT, first, node);
  result->other =
      second && (tm_may_be_tensor(second) || second->kind == TM_VALUE_ITEMS) ? second : NULL;
  result->is_mixed = true;
  result->is_tensor = first->is_tensor || (second && second->is_tensor);
  tm_mark_read(t, first);
  if (second) tm_mark_read(t, second);
  return result;
}

static TmValue *computed(TmTrace *t, const Operation *op, TmValueKind kind) {
  TmValue *result =
      tm_elementwise(t, op->self, tm_items(t, op->rest, op->count, op->node), op->node);
  if (!tm_may_be_tensor(op->self))
    result->of = op->self, result->other = tm_items(t, op->rest, op->count, op->node);
  result->kind = kind;
  result->is_tensor = true;
  return result;
}

// A factory makes a strided tensor unless its options say otherwise or are not known.
static TmValue *fresh(TmTrace *t, const Operation *op, bool is_method, bool is_flat) {
  TmValue *value = tm_value(t, TM_VALUE_FRESH, is_method ? op->self : NULL, op->node);
  const TmUnit *unit = t->frame->unit;
  TmStr text = tm_node_text(unit, op->node);
  bool is_unclear = tm_str_has(text, "layout") || tm_str_has(text, "**");
  if (unit->outline->language == TM_CPP && op->count) {
    TmValue *last = op->rest[op->count - 1];
    if (last->kind == TM_VALUE_OPTIONS)
      value->of = last->of;
    else
      is_unclear |= tm_may_be_tensor(last) && !tm_str_starts(tm_last(op->node)->name, "k");
  }
  value->is_strided = !value->of && !is_unclear;
  if (is_unclear) value->other = tm_value(t, TM_VALUE_UNKNOWN, NULL, op->node);
  value->is_mixed = is_unclear;
  value->is_flat = is_flat;
  if (tm_str_hints(text, "channels")) value->kind = TM_VALUE_OPAQUE;
  return value;
}

// What gives the result its kind in place of the source: the tensor that lends its options or its
// layout, or an unknown value. NULL if nothing does.
static TmValue *kind_lender(TmTrace *t, const Operation *op) {
  TmUnit *unit = t->frame->unit;
  TmValue *lender = NULL;
  size_t position = 0;
  for (const TmNode *argument = op->first; argument && position < op->count;
       argument = tm_next(argument)) {
    TmValue *value = op->rest[position++];
    TmStr text = tm_node_text(unit, argument);
    if (argument->kind == TM_KEYWORD &&
        (!tm_str_is(argument->name, "layout") || tm_is_null(argument + 1)))
      continue;
    if (tm_str_hints(text, "strided")) return tm_number(t, 0, NULL);
    if (argument->kind == TM_KEYWORD && argument[1].kind == TM_MEMBER && argument[2].variable &&
        tm_str_is(argument[1].name, "layout"))
      lender = tm_evaluate(t, argument + 2);
    else if (value->kind == TM_VALUE_OPTIONS)
      lender = value->of;
    else if (argument->kind == TM_KEYWORD || tm_str_hints(text, "layout sparse mkldnn") ||
             (unit->outline->language == TM_CPP &&
              tm_syntactic_type(t->analysis, unit, argument) == TM_TYPE_OPTIONS))
      lender = tm_value(t, TM_VALUE_UNKNOWN, NULL, argument);
  }
  return lender == op->self ? NULL : lender;
}

static TmValue *imitate(TmTrace *t, const Operation *op) {
  TmUnit *unit = t->frame->unit;
  TmFormatArgument argument = tm_format_argument(t->analysis, unit, op->node, op->name);
  TmFormat format = argument.given                                  ? argument.format
                    : t->analysis->release < TM_PRESERVE_BY_DEFAULT ? TM_FORMAT_CONTIGUOUS
                                                                    : TM_FORMAT_PRESERVE;
  TmValue *value = tm_value(t,
                            format == TM_FORMAT_PRESERVE ? TM_VALUE_KEPT
                            : format                     ? TM_VALUE_FRESH
                                                         : TM_VALUE_OPAQUE,
                            op->self, op->node);
  value->is_written =
      tm_str_in(op->name, "clone rand_like randn_like randint_like ones_like full_like");
  value->other = kind_lender(t, op);
  value->is_mixed = value->other != NULL;
  value->is_strided = value->other && value->other->kind == TM_VALUE_NUMBER;
  value->is_followed = op->self->is_followed;
  if (tm_str_is(op->name, "clone")) tm_mark_read(t, op->self);
  if (t->frame->call.node) return value;
  TmSite *site = value->site = TM_NEW(&t->arena, TmSite);
  *site = (TmSite){
      value, op->self,   t->now, format == TM_FORMAT_PRESERVE, tm_str_is(op->name, "clone"),
      NULL,  &site->uses};
  arrput(t->sites, site);
  return value;
}

static const TmNode *first_size(const Operation *op) {
  const TmNode *first = op->first ? tm_definition(op->first) : NULL;
  return first && first->kind == TM_LIST ? tm_first(first) : op->first;
}

static bool is_minus_one(const TmNode *size) {
  int64_t value;
  return tm_integer(size, &value) && value == -1;
}

static bool gives_one_dimension(const Operation *op) {
  const TmNode *size = first_size(op);
  if (tm_str_in(op->name, "flatten ravel")) return !size;
  return size && !tm_next(size) && (is_minus_one(size) || tm_is_call(tm_definition(size), "numel"));
}

// `view(-1, 1)` and `view(n, -1, 1, 1)` are how vectors get ready to broadcast.
static bool merges_dimensions(const Operation *op) {
  const TmValue *ranked = op->self;
  while (!ranked->rank && ranked->of &&
         (ranked->kind == TM_VALUE_KEPT || ranked->kind == TM_VALUE_PERMUTED))
    ranked = ranked->of;
  const TmNode *first = first_size(op);
  size_t count = first ? tm_child_count(first->parent) - (first->parent->kind == TM_CALL) : 0;
  bool merges = gives_one_dimension(op) || (count > 1 && count < ranked->rank);
  int64_t value;
  for (const TmNode *size = first; size; size = tm_next(size)) {
    if ((tm_integer(size, &value) && value == 1) || size->kind == TM_SPLAT) return false;
    merges |= (is_minus_one(size) && count == 2 && !ranked->is_rank_exact) ||
              (size->kind == TM_BINARY && tm_str_is(size->name, "*") &&
               (!ranked->is_rank_exact || count != ranked->rank));
  }
  return merges;
}

static TmValue *view(TmTrace *t, const Operation *op) {
  if (tm_str_is(op->name, "view") && merges_dimensions(op))
    tm_record(t, (TmEvent){.kind = TM_EVENT_MERGED, .tensor = op->self}, op->node);
  TmValue *value = strided_tensor(t, TM_VALUE_VIEWED, op);
  value->is_flat = gives_one_dimension(op);
  return value;
}

// Whether the value is only compared, as in `x.stride(-1) == 1`.
static bool is_tested(const TmNode *node) {
  while (node->parent->kind == TM_INDEX) node = node->parent;
  node = node->parent;
  return (node->kind == TM_BINARY && tm_str_in(node->name, "== != < > <= >=")) ||
         (node->kind == TM_CALL && tm_str_hints(node->name, "check assert enforce"));
}

static TmValue *strides(TmTrace *t, const Operation *op) {
  tm_use_as_strided(t, op->self);
  tm_mark_strides_read(op->self, is_tested(op->node));
  TmValue *all = tm_value(t, TM_VALUE_STRIDES, op->self, op->node);
  return op->count ? tm_element(t, all, -1, op->node) : all;
}

static TmValue *sizes(TmTrace *t, const Operation *op) {
  TmValue *all = tm_value(t, TM_VALUE_SHAPE, op->self, op->node);
  int64_t position;
  return op->count ? tm_element(t, all, tm_integer(op->first, &position) ? position : -1, op->node)
                   : all;
}

static TmValue *test(TmTrace *t, const Operation *op) {
  TmValue *value = tm_value(t, TM_VALUE_TEST, op->self, op->node);
  bool is_default =
      !op->first || tm_format_spelled(tm_last(op->node)[op->first->kind == TM_KEYWORD].name) ==
                        TM_FORMAT_CONTIGUOUS;
  value->is_strided = !tm_str_is(op->name, "is_sparse");
  value->tested = !value->is_strided                                   ? TM_FACT_SPARSE
                  : tm_str_is(op->name, "is_contiguous") && is_default ? TM_FACT_CONTIGUOUS
                                                                       : TM_FACT_STRIDED;
  // A tensor that is tested for another layout is handled with care, whatever the outcome.
  if (value->tested == TM_FACT_STRIDED) tm_mark_strides_read(op->self, true);
  return value;
}

static TmValue *in_place(TmTrace *t, const Operation *op) {
  const TmNode *object = tm_receiver(op->node);
  TmValue *result = op->self;
  if (tm_str_in(op->name, "transpose_ t_")) {
    result = tm_value(t, op->self->kind == TM_VALUE_PERMUTED ? TM_VALUE_OPAQUE : TM_VALUE_PERMUTED,
                      op->self, op->node);
  } else if (tm_str_in(op->name, "as_strided_ set_") ||
             (tm_str_starts(op->name, "resize") &&
              tm_str_hints(tm_node_text(t->frame->unit, op->node), "format"))) {
    result = tm_value(t, TM_VALUE_OPAQUE, op->self, op->node);
  } else if (!tm_str_in(
                 op->name,
                 "resize_ resize_as_ requires_grad_ detach_ squeeze_ unsqueeze_ share_memory_")) {
    for (size_t i = 0; i < op->count; i++) tm_mark_read(t, op->rest[i]);
    tm_record(t, (TmEvent){.kind = TM_EVENT_WRITTEN, .tensor = op->self, .writes = true}, op->node);
  }
  if (result != op->self && object && object->variable) tm_bind(t, object, result);
  return result;
}

static TmValue *options(TmTrace *t, const Operation *op, TmValue *tensor) {
  return tm_value(t, TM_VALUE_OPTIONS, tensor, op->node);
}

static TmValue *apply(TmTrace *t, const Operation *op, TmApi api) {
  TmValue *value;
  switch (api) {
  case TM_API_LIKE:
  case TM_API_CLONE: return imitate(t, op);
  case TM_API_CONVERT:
    tm_mark_read(t, op->self);
    return tm_value(t,
                    tm_str_hints(tm_node_text(t->frame->unit, op->node), "format") ? TM_VALUE_OPAQUE
                                                                                   : TM_VALUE_KEPT,
                    op->self, op->node);
  case TM_API_ELEMENTWISE:
    return computed(t, op, tm_str_is(op->name, "where") ? TM_VALUE_OPAQUE : TM_VALUE_KEPT);
  case TM_API_COMPUTE: return computed(t, op, TM_VALUE_OPAQUE);
  case TM_API_DENSIFY:
    value = computed(t, op, TM_VALUE_OPAQUE);
    value->is_strided = true;
    return value;
  case TM_API_CONTIGUOUS: {
    bool is_default =
        !op->first ||
        tm_format_spelled(op->first[op->first->kind == TM_KEYWORD].name) == TM_FORMAT_CONTIGUOUS;
    return strided_tensor(t, is_default ? TM_VALUE_PACKED : TM_VALUE_OPAQUE, op);
  }
  case TM_API_RESHAPE:
    value = strided_tensor(t, TM_VALUE_RESHAPED, op);
    value->is_flat = gives_one_dimension(op);
    return value;
  case TM_API_VIEW: return view(t, op);
  case TM_API_PERMUTE: return tm_value(t, TM_VALUE_PERMUTED, op->self, op->node);
  case TM_API_PART: return tm_value(t, TM_VALUE_PART, op->self, op->node);
  case TM_API_STRIDED_PART: return strided_tensor(t, TM_VALUE_PART, op);
  case TM_API_ALIAS: return tm_value(t, TM_VALUE_ALIAS, op->self, op->node);
  case TM_API_POINTER: tm_use_as_strided(t, op->self); return tm_address(t, op->self, op->node);
  case TM_API_ACCESSOR:
    tm_use_as_strided(t, op->self);
    tm_mark_strides_read(op->self, false);
    tm_mark_read(t, op->self);
    return tm_value(t, TM_VALUE_UNKNOWN, NULL, op->node);
  case TM_API_STRIDE: return strides(t, op);
  case TM_API_SIZE: return sizes(t, op);
  case TM_API_OPTIONS: return options(t, op, op->self);
  case TM_API_COUNT:
  case TM_API_PROPERTY: return tm_number(t, 0, op->node);
  default: return NULL;
  }
}

static TmValue *evaluate_method(TmTrace *t, const TmCall *call) {
  const TmNode *node = call->node;
  Operation op = {node, node->name, call->object, call->arguments, call->count, tm_child(node, 1)};
  if (op.self->kind == TM_VALUE_OPTIONS) return tm_str_is(op.name, "layout") ? NULL : op.self;
  if (!tm_may_be_tensor(op.self)) return NULL;
  if (tm_str_in(op.name, "is_contiguous is_non_overlapping_and_dense is_sparse"))
    return test(t, &op);
  if (tm_str_is(op.name, "suggest_memory_format")) tm_mark_strides_read(op.self, true);
  if (tm_str_is(op.name, "value") && !op.count) return op.self;
  TmApi api = tm_str_is(op.name, "data") && node->type.len ? TM_API_POINTER : tm_api(op.name);
  if (api == TM_API_FACTORY && tm_str_starts(op.name, "new_")) return fresh(t, &op, true, false);
  if (api == TM_API_LIKE) return NULL;
  return !api && tm_is_in_place(op.name) ? in_place(t, &op) : apply(t, &op, api);
}

static TmValue *evaluate_collective(TmTrace *t, const TmCall *call) {
  const char *full = tm_python_name(t->analysis, t->frame->unit, call->node + 1);
  if (!full || !tm_str_starts(tm_str(full), "torch.distributed.") ||
      tm_str_has(tm_str(full), "functional"))
    return NULL;
  uint32_t group = tm_new_group(t);
  for (size_t i = 0; i < call->count; i++) {
    tm_record(t, (TmEvent){.kind = TM_EVENT_REQUIRED, .tensor = call->arguments[i], .group = group},
              call->node);
    tm_mark_read(t, call->arguments[i]);
  }
  return tm_value(t, TM_VALUE_UNKNOWN, NULL, call->node);
}

TmValue *tm_evaluate_tensor_call(TmTrace *t, const TmCall *call) {
  const TmNode *node = call->node;
  TmUnit *unit = t->frame->unit;
  bool is_python = unit->outline->language == TM_PYTHON;
  TmValue *value =
      is_python && tm_api(node->name) == TM_API_COLLECTIVE ? evaluate_collective(t, call) : NULL;
  if (value) return value;
  TmCallee callee = tm_spelled_callee(t->analysis, unit, node);
  if (!callee.is_torch) return call->object ? evaluate_method(t, call) : NULL;

  TmApi api = tm_api(callee.name);
  bool is_bare = !is_python && callee.is_torch == TM_MAYBE;
  if (is_bare && (!call->count || !tm_may_be_tensor(call->arguments[0]) ||
                  tm_units_named(unit->outline, callee.name)))
    return NULL;
  Operation op = {node, callee.name, NULL, call->arguments, call->count, tm_child(node, 1)};
  if (api == TM_API_FACTORY || api == TM_API_FACTORY_1D)
    return is_bare ? NULL : fresh(t, &op, false, api == TM_API_FACTORY_1D);
  if (!is_python && tm_str_in(callee.name, "TensorOptions dtype device CPU CUDA") &&
      !tm_str_hints(tm_node_text(unit, node), "sparse layout"))
    return options(t, &op, NULL);
  if (!call->count || !api || (is_bare && api != TM_API_LIKE && api != TM_API_CLONE)) return NULL;

  // The tensor may be passed by keyword, in any position.
  const TmNode *named = tm_argument(node, 0) ? NULL : tm_keyword(node, "input");
  size_t position = 0;
  while (named && tm_child(node, position + 1) != named->parent) position++;
  op = (Operation){node,
                   callee.name,
                   call->arguments[position],
                   call->arguments + 1,
                   call->count - 1,
                   tm_child(node, 2)};
  return apply(t, &op, api);
}

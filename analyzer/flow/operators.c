// Calls of PyTorch's functions and methods. The tensor that one works on is its first value.
#include "analyzer/flow/flow.h"
#include "analyzer/meaning/format_argument.h"
#include "analyzer/meaning/tensor_api.h"

// Whether an argument after the first may ask for a sparse result.
static bool may_choose_layout(const TmFlow *flow, const TmCall *call, size_t first) {
  bool may = call->is_open;
  for (size_t i = first; i < call->count; i++) {
    const TmValue *value = call->values[i];
    if (flow->is_python)
      may |= i >= call->positional && tm_str_in(call->nodes[i]->parent->name, "layout out");
    else if (value->kind == TM_VALUE_OPTIONS)
      may |= value->number ||
             (value->a && value->a != call->values[0] && value->a->facts & TM_MAY_BE_SPARSE);
    else
      may |= tm_may_be_tensor(value) ||
             (value->kind == TM_VALUE_FOREIGN &&
              (!value->node || !value->node->scope.len || tm_str_has(value->name, "Sparse")));
  }
  return may;
}

static TmFormat format_of(const TmFlow *flow, const TmCall *call, TmFormat otherwise) {
  const TmValue *keyword = tm_call_argument(call, SIZE_MAX, "memory_format");
  if (keyword && keyword->kind != TM_VALUE_NONE)
    return keyword->kind == TM_VALUE_FORMAT ? (TmFormat)keyword->number : TM_FORMAT_OTHER;
  for (size_t i = 1; i < call->positional && !flow->is_python; i++) {
    const TmValue *value =
        call->values[i]->kind == TM_VALUE_OPTIONS ? call->values[i]->b : call->values[i];
    if (value && value->kind == TM_VALUE_FORMAT) return (TmFormat)value->number;
  }
  return otherwise;
}

static TmValue *unknown_tensor(TmFlow *flow, const TmCall *call) {
  TmValue *value = tm_unknown(flow, TM_DOUBT_OPERATOR, tm_place(flow, call->node));
  value->is_tensor = true;
  return value;
}

static TmValue *make(TmFlow *flow, const TmCall *call, TmApi api) {
  TmValue *out = tm_call_argument(call, SIZE_MAX, "out");
  if (out && out->kind != TM_VALUE_NONE) return tm_weaken(flow, out);
  if (format_of(flow, call, TM_FORMAT_CONTIGUOUS) != TM_FORMAT_CONTIGUOUS)
    return unknown_tensor(flow, call);
  TmValue *tensor = tm_fresh(flow, TM_NOTHING_KNOWN, tm_place(flow, call->node));
  bool may_be_sparse = may_choose_layout(flow, call, 1 + call->has_receiver) ||
                       (call->has_receiver && call->values[0]->facts & TM_MAY_BE_SPARSE);
  tensor->is_blank = tm_str_ends(call->name, "empty");
  if (!may_be_sparse) tensor->facts &= ~TM_MAY_BE_SPARSE;
  if (api == TM_API_FACTORY_1D) {
    tensor->facts &= tm_only_ranks(1, 1);
  } else if (!tm_str_in(call->name, "randint eye scalar_tensor")) {
    TmCall sizes = *call;
    if (tm_str_ends(call->name, "full") && call->positional > call->has_receiver)
      sizes.positional = 1 + call->has_receiver;
    tm_apply_sizes(flow, tensor, &sizes, call->has_receiver);
  }
  return tensor;
}

static TmValue *copy(TmFlow *flow, const TmCall *call, TmRole role) {
  TmValue *source = call->values[0];
  bool is_converted = role == TM_ROLE_CONVERTED;
  TmFormat format = format_of(flow, call,
                              flow->summaries->options.allocates_contiguous && !is_converted
                                  ? TM_FORMAT_CONTIGUOUS
                                  : TM_FORMAT_PRESERVE);
  // `to` leaves a transpose as it is, whatever format it is asked for.
  TmEffect effect = is_converted && !tm_is_exactly(tm_call_argument(call, SIZE_MAX, "copy"), 1)
                        ? TM_KEEPS
                    : format == TM_FORMAT_PRESERVE ? TM_KEEPS_ORDER
                                                   : TM_PACKS;
  TmValue *result = format == TM_FORMAT_OTHER
                        ? unknown_tensor(flow, call)
                        : tm_derive(flow, source, effect, role, tm_place(flow, call->node));
  result->is_blank = tm_str_is(call->name, "empty_like");
  // With another dtype it is a new tensor, and has no gaps.
  if (is_converted && !tm_str_in(call->name, "cuda cpu")) result->is_vague = true;
  if (role == TM_ROLE_ALLOCATED
          ? may_choose_layout(flow, call, 1 + tm_str_in(call->name, "full_like randint_like"))
          : is_converted && may_choose_layout(flow, call, 1)) {
    const TmValue *layout = tm_call_argument(call, SIZE_MAX, "layout");
    flow->summary.is_near_sparse |= layout && !tm_str_is(layout->name, "strided");
    result->hides_kind = true;
    result->facts |= TM_MAY_BE_SPARSE;
  }
  if (role != TM_ROLE_ALLOCATED) tm_keep_alive(source, is_converted ? 0 : flow->now);
  if (!is_converted || flow->summaries->options.allocates_contiguous)
    tm_add_site(flow, call->node, source, result);
  return result;
}

// Some operators are followed only for some arguments. It returns NULL for the others.
static TmValue *compute_by_arguments(TmFlow *flow, const TmCall *call, TmFacts facts) {
  TmValue *source = call->values[0];
  TmPlace place = tm_place(flow, call->node);
  if (tm_str_is(call->name, "nonzero") && call->count == 1 && tm_least_rank(tm_facts(source)) > 1)
    return tm_swap_dimensions(flow, tm_fresh(flow, facts & tm_only_ranks(2, 2), place), 0, 1,
                              place);
  if (tm_str_is(call->name, "tensor") &&
      (source->kind == TM_VALUE_LIST || source->kind == TM_VALUE_CONSTANT))
    return tm_fresh(flow, facts, place);
  if (!tm_str_is(call->name, "where") || call->positional != 3 || call->has_receiver) return NULL;
  source->is_tensor = true;
  TmValue *result =
      tm_new_value(flow, TM_VALUE_MIX, source,
                   tm_new_value(flow, TM_VALUE_MIX, call->values[1], call->values[2]));
  result->place = result->b->place = place;
  return result;
}

static TmValue *compute(TmFlow *flow, const TmCall *call, TmApi api) {
  for (size_t i = 0; i < call->count; i++) tm_keep_alive(call->values[i], flow->now);
  TmValue *out = tm_call_argument(call, SIZE_MAX, "out"), *source = call->values[0];
  TmPlace place = tm_place(flow, call->node);
  if (out && out->kind != TM_VALUE_NONE) {
    tm_write(flow, out, place);
    return tm_weaken(flow, out);
  }
  TmFacts facts = call->is_open ? TM_NOTHING_KNOWN : TM_NOTHING_KNOWN & ~TM_MAY_BE_SPARSE;
  for (size_t i = 0; i < call->count; i++)
    if (call->values[i]->kind != TM_VALUE_CONSTANT)
      facts |= call->values[i]->facts & TM_MAY_BE_SPARSE;
  if (api == TM_API_COMPUTE) return tm_fresh(flow, facts, place);
  if (api == TM_API_BY_COLUMNS)
    return tm_swap_dimensions(flow, tm_fresh(flow, facts, place), -2, -1, place);
  const TmValue *strides =
      tm_str_is(call->name, "empty_strided") ? tm_call_argument(call, 1, "stride") : NULL;
  if (strides && strides->kind == TM_VALUE_STRIDE && strides->number == TM_ALL_DIMENSIONS)
    return tm_derive(flow, strides->a, TM_KEEPS, TM_ROLE_CONVERTED, place);
  if (api != TM_API_ELEMENTWISE || !tm_may_be_tensor(source)) {
    if (tm_str_in(call->name, "tensor from_blob"))
      tm_escape(flow, call->values, call->count, place);
    TmValue *result = compute_by_arguments(flow, call, facts);
    if (result) return result;
    result = unknown_tensor(flow, call);
    result->facts &= api == TM_API_DENSIFY ? ~(TmFacts)TM_MAY_BE_SPARSE : facts;
    return result;
  }
  source->is_tensor = true;
  TmValue *second = call->count > 1 && tm_may_be_tensor(call->values[1]) ? call->values[1] : NULL;
  TmValue *result = tm_new_value(flow, TM_VALUE_MIX, source, second);
  result->place = place;
  return result;
}

static TmValue *compute_pair(TmFlow *flow, const TmCall *call, TmApi api) {
  if (tm_call_argument(call, SIZE_MAX, "out")) return NULL;
  TmValue *items[2];
  call->values[0]->is_tensor = true;
  for (int i = 0; i < 2; i++) {
    items[i] = api == TM_API_SORT ? tm_derive(flow, call->values[0], TM_KEEPS_ORDER,
                                              TM_ROLE_COMPUTED, tm_place(flow, call->node))
                                  : compute(flow, call, TM_API_COMPUTE);
    items[i]->facts &= tm_facts(call->values[0]) | ~TM_ANY_RANK;
  }
  tm_keep_alive(call->values[0], flow->now);
  return tm_list(flow, items, 2, NULL);
}

static TmValue *pack(TmFlow *flow, const TmCall *call) {
  if (format_of(flow, call, call->positional > 1 ? TM_FORMAT_OTHER : TM_FORMAT_CONTIGUOUS) !=
      TM_FORMAT_CONTIGUOUS)
    return unknown_tensor(flow, call);
  flow->summary.packs = true;
  TmValue *packed =
      tm_derive(flow, call->values[0], TM_PACKS, TM_ROLE_PACKED, tm_place(flow, call->node));
  flow->packs_parameter |= tm_plain(call->values[0])->kind == TM_VALUE_PARAMETER;
  tm_plain(call->values[0])->is_packed_somewhere = true;
  packed->source_span = call->nodes[0]->span;
  return packed;
}

// A copy that is made and asked for its address in one expression is held by nothing.
static bool is_temporary(const TmValue *tensor, const TmNode *node) {
  for (; node->kind == TM_CALL && tensor->kind == TM_VALUE_DERIVED; tensor = tensor->a) {
    if (tensor->place.span.start != node->name_span.start) break;
    if (tensor->role != TM_ROLE_VIEW)
      return tensor->role != TM_ROLE_SAME && tensor->role != TM_ROLE_CONVERTED &&
             tensor->role != TM_ROLE_RESHAPED;
    node = tm_receiver(node) ? tm_receiver(node) : node + 1;
  }
  return false;
}

static TmValue *take_address(TmFlow *flow, const TmCall *call) {
  TmValue *pointer = tm_pointer_to(flow, call->values[0], tm_whole_place(flow, call->nodes[0]));
  pointer->node = call->nodes[0];
  pointer->is_temporary = is_temporary(call->values[0], call->nodes[0]);
  return pointer;
}

static TmValue *make_accessor(TmFlow *flow, const TmCall *call) {
  TmValue *tensor = call->values[0], *accessor = tm_new_value(flow, TM_VALUE_OBJECT, tensor, NULL);
  if (tm_str_has(call->name, "packed")) tm_note_addressed(flow, tensor);
  tm_keep_alive(tensor, UINT32_MAX);
  accessor->place = tm_whole_place(flow, call->nodes[0]);
  return accessor;
}

static TmValue *ask_dimension(TmFlow *flow, const TmCall *call, TmValueKind kind) {
  TmValue *dimension = tm_call_argument(call, 1, "dim");
  return tm_about(flow, kind, call->values[0],
                  dimension ? tm_dimension(dimension) : TM_ALL_DIMENSIONS,
                  tm_whole_place(flow, call->nodes[0]));
}

static TmValue *test_layout(TmFlow *flow, const TmCall *call) {
  TmValue *tensor = call->values[0];
  TmFacts examined = TM_NOTHING_KNOWN & ~TM_UNEXAMINED;
  bool is_plain =
      format_of(flow, call, call->positional > 1 ? TM_FORMAT_OTHER : TM_FORMAT_CONTIGUOUS) ==
      TM_FORMAT_CONTIGUOUS;
  flow->summary.packs = true;
  TmValue *test =
      tm_str_is(call->name, "is_non_overlapping_and_dense")
          ? tm_test(flow, tensor, tm_only_layouts(TM_ANY_LAYOUT & ~TM_NOT_DENSE) & examined,
                    TM_NOTHING_KNOWN)
      : is_plain
          ? tm_test(flow, tensor, tm_only_layouts(TM_ROW_MAJOR), tm_only_layouts(TM_NOT_PACKED))
          : tm_test(flow, tensor, examined, TM_NOTHING_KNOWN);
  test->place = tm_whole_place(flow, call->nodes[0]);
  return test;
}

// A resize keeps the strides only if the size stays, which it may if it is computed.
static TmValue *resize(TmFlow *flow, const TmCall *call) {
  TmValue *tensor = call->values[0];
  bool is_literal = call->positional > 1;
  for (size_t i = 1; i < call->positional; i++) {
    const TmValue *size = call->values[i];
    for (int k = 0; size->kind == TM_VALUE_LIST && k < size->number; k++)
      is_literal &= size->items[k]->is_exact;
    is_literal &= size->is_exact || size->kind == TM_VALUE_LIST || size->kind == TM_VALUE_FORMAT;
  }
  TmFormat format = format_of(flow, call, TM_FORMAT_PRESERVE);
  if (format == TM_FORMAT_OTHER) return unknown_tensor(flow, call);
  TmValue *resized =
      tm_derive(flow, tensor, is_literal || format == TM_FORMAT_CONTIGUOUS ? TM_PACKS : TM_KEEPS,
                TM_ROLE_VIEW, tm_place(flow, call->node));
  resized->shape = (TmShape){0};
  resized->is_resized =
      call->positional > 2 || (call->positional == 2 && call->values[1]->kind == TM_VALUE_LIST);
  tm_add_site(flow, call->node, tensor, resized);
  if (tm_str_is(call->name, "resize_")) tm_apply_sizes(flow, resized, call, 1);
  return resized;
}

static TmValue *change_in_place(TmFlow *flow, TmCall *call) {
  TmStr name = call->name;
  TmValue *tensor = call->values[0], *changed = NULL;
  if (tm_str_in(name, "transpose_ t_ swapdims_ swapaxes_")) changed = tm_permute(flow, call);
  if (tm_str_in(name, "squeeze_ unsqueeze_")) changed = tm_change_units(flow, call);
  if (tm_str_in(name, "resize_ resize_as_")) changed = resize(flow, call);
  if (tm_str_in(name, "set_ as_strided_")) changed = unknown_tensor(flow, call);
  if (tm_str_is(name, "as_strided_")) changed->facts &= tensor->facts | ~TM_MAY_BE_SPARSE;
  if (changed) {
    const TmNode *holder = call->nodes[0];
    while (tm_receiver(holder) && tm_is_in_place(holder->name)) holder = tm_receiver(holder);
    if (holder->kind == TM_NAME || holder->kind == TM_MEMBER) tm_assign(flow, holder, changed);
    return changed;
  }
  for (size_t i = 1; i < call->count; i++) tm_keep_alive(call->values[i], flow->now + 2);
  if (tm_str_is(name, "copy_") && call->count > 1) tm_note_copied_back(call->values[1]);
  if (!tm_str_in(name, "requires_grad_ detach_ share_memory_"))
    tm_write(flow, tensor, tm_place(flow, call->node));
  return tensor;
}

static TmValue *call_unlisted(TmFlow *flow, TmCall *call) {
  TmStr name = call->name;
  TmValue *tensor = call->values[0];
  if (tm_str_in(name, "is_contiguous IsContiguous is_non_overlapping_and_dense"))
    return test_layout(flow, call);
  if (!flow->is_python && tm_str_is(name, "data") && call->node->type.len && call->has_receiver &&
      tensor->is_tensor)
    return take_address(flow, call);
  if (!call->has_receiver &&
      tm_str_in(name, "broadcast_tensors meshgrid expand_outplace expand_inplace"))
    return tm_broadcast(flow, call);
  if (tm_str_is(name, "ravel")) return pack(flow, call);
  if (!flow->is_python && tm_str_is(name, "mT"))
    return tm_swap_dimensions(flow, tensor, -2, -1, tm_place(flow, call->node));
  if (!flow->is_python && tm_str_is(name, "index") && call->has_receiver && call->count == 2) {
    const TmNode *list = call->nodes[1];
    const TmValue *indices = call->values[1];
    if (list->kind == TM_LIST && list->size > 1 && indices->kind == TM_VALUE_LIST &&
        (size_t)indices->number == tm_child_count(list))
      return tm_subscript(flow, tensor, call->node, list + 1, indices->items);
  }
  if (tm_str_is(name, "suggest_memory_format")) {
    return tm_new_value(flow, TM_VALUE_FORMAT, NULL, NULL);
  }
  if (tm_str_in(name, "storage untyped_storage"))
    return tm_new_value(flow, TM_VALUE_OPTIONS, NULL, NULL);
  if (tm_str_in(name, "new type") && call->has_receiver && (tensor->is_tensor || call->count == 1))
    return call->count > 1 && *name.at == 't'
               ? tm_derive(flow, tensor, TM_KEEPS, TM_ROLE_CONVERTED, tm_place(flow, call->node))
           : *name.at == 'n' && (call->count == 1 || !tm_may_be_tensor(call->values[1]))
               ? tm_fresh(flow, TM_NOTHING_KNOWN, tm_place(flow, call->node))
               : NULL;
  return tm_is_in_place(name) ? change_in_place(flow, call) : NULL;
}

static TmValue *ask_property(TmFlow *flow, const TmCall *call) {
  TmValue *tensor = call->values[0];
  if (tm_str_is(call->name, "defined")) return tm_test(flow, tensor, TM_NOTHING_KNOWN, TM_ABSENT);
  if (tm_str_is(call->name, "layout") && call->count == 1)
    return tm_about(flow, TM_VALUE_KIND, tensor, 0, (TmPlace){0});
  return tm_new_value(flow,
                      tm_str_in(call->name, "dtype scalar_type device") ? TM_VALUE_OPTIONS
                                                                        : TM_VALUE_CONSTANT,
                      NULL, NULL);
}

static TmValue *call_on_tensor(TmFlow *flow, TmCall *call, TmApi api) {
  TmValue *tensor = call->values[0];
  switch (api) {
  case TM_API_LIKE: return copy(flow, call, TM_ROLE_ALLOCATED);
  case TM_API_CLONE: return copy(flow, call, TM_ROLE_CLONED);
  case TM_API_CONVERT: return copy(flow, call, TM_ROLE_CONVERTED);
  case TM_API_CONTIGUOUS: return pack(flow, call);
  case TM_API_RESHAPE:
  case TM_API_VIEW: return tm_reshape(flow, call, api == TM_API_RESHAPE);
  case TM_API_PERMUTE: return tm_permute(flow, call);
  case TM_API_PART: return tm_part(flow, call);
  case TM_API_SPLIT: return tm_list(flow, NULL, 0, tm_part(flow, call));
  case TM_API_SORT:
  case TM_API_SELECT:
    return call->has_receiver && !tensor->is_tensor ? NULL : compute_pair(flow, call, api);
  case TM_API_EXPAND: return tm_expand(flow, call);
  case TM_API_ALIAS: return tm_change_units(flow, call);
  case TM_API_POINTER: return call->count == 1 ? take_address(flow, call) : NULL;
  case TM_API_ACCESSOR: return make_accessor(flow, call);
  case TM_API_STRIDE: return ask_dimension(flow, call, TM_VALUE_STRIDE);
  case TM_API_SIZE:
    // Without a dimension, C++ asks a container for its length.
    return call->count > 1 || flow->is_python || tm_str_ends(call->name, "sizes")
               ? ask_dimension(flow, call, TM_VALUE_SIZE)
               : tm_new_value(flow, TM_VALUE_CONSTANT, NULL, NULL);
  case TM_API_COUNT: return tm_about(flow, TM_VALUE_COUNT, tensor, 0, (TmPlace){0});
  case TM_API_RANK: return tm_about(flow, TM_VALUE_RANK, tensor, 0, (TmPlace){0});
  case TM_API_OPTIONS: return tm_new_value(flow, TM_VALUE_OPTIONS, tensor, NULL);
  case TM_API_PROPERTY: return ask_property(flow, call);
  default: return call_unlisted(flow, call);
  }
}

// Strings, lists and modules have some of these methods too.
static bool only_tensors_have(TmStr name, TmApi api) {
  return api && api != TM_API_PROPERTY && api != TM_API_SIZE && api != TM_API_SPLIT &&
         api != TM_API_SORT && api != TM_API_SELECT && api != TM_API_ELEMENTWISE &&
         !tm_str_in(name, "stride strides select slice");
}

TmValue *tm_call_tensor_operator(TmFlow *flow, TmCall *call) {
  TmApi api = tm_api(call->name);
  if (api == TM_API_FACTORY || api == TM_API_FACTORY_1D)
    return call->has_receiver == tm_str_starts(call->name, "new_") ? make(flow, call, api) : NULL;
  if (!call->positional && call->count && tm_str_is(call->nodes[0]->parent->name, "input"))
    call->positional = 1;
  if (!call->positional) return NULL;
  TmValue *tensor = call->values[0];
  if (api >= TM_API_ELEMENTWISE && api <= TM_API_DENSIFY)
    return !call->has_receiver || tensor->is_tensor ||
                   (api != TM_API_ELEMENTWISE && api != TM_API_BY_COLUMNS &&
                    tm_may_be_tensor(tensor)) ||
                   (call->count == 1 && tm_may_be_tensor(tensor))
               ? compute(flow, call, api)
               : NULL;
  // A global or a member may change at any time, so each use is of a value of its own.
  if (tensor->kind == TM_VALUE_FOREIGN && (api || !call->has_receiver))
    tensor = call->values[0] =
        tm_unknown(flow, TM_DOUBT_ATTRIBUTE, tm_whole_place(flow, call->nodes[0]));
  if (!tm_may_be_tensor(tensor) || tensor == flow->self) return NULL;
  if (api == TM_API_SPLIT && !tensor->is_tensor && !tm_call_argument(call, 2, "dim") &&
      tm_str_is(call->name, "split") &&
      !(call->positional == 2 &&
        (call->values[1]->is_exact || call->values[1]->kind == TM_VALUE_LIST)))
    return NULL;
  tensor->is_tensor |= only_tensors_have(call->name, api);
  // A module and a string have no `view`, but what they return from other methods is unknown.
  if (tm_is_strided_only(call->name) && (tensor->is_tensor || !flow->is_python))
    tm_learn_strided(flow, tensor);
  return call_on_tensor(flow, call, api);
}

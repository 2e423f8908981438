// Calls into the languages' own libraries, Triton, CUDA, and the parts of PyTorch that are not
// operators.
#include "analyzer/flow/flow.h"
#include "analyzer/text/words.h"

#include <pthread.h>

typedef enum {
  UNLISTED,
  PASSES_FIRST, // a cast, a move or a hint
  IGNORES,      // it prints or compares, and reaches no memory
  NUMBER,       // about as large as its first argument
  COUNTER,
  LOADS,
  STORES,
  FILLS, // every byte alike
  BLOCK_POINTER,
  CUTE_TENSOR,
  SELECTS,
  ASSERTS,
  CHECKS_CONTIGUITY,
  TESTS_TYPE,
  MAKES_LIST,
  ITERATES,
  OTHER_BUILT_IN,
} Behaviour;

static const char *const names[] = {
    [PASSES_FIRST] =
        "move forward ref cref make_optional optional value_or_else borrow_from_optional_tensor "
        "bit_cast assume_aligned launder multiple_of max_contiguous max_constancy cast int "
        "long unsigned size_t int32_t int64_t uint32_t uint64_t uintptr_t c_void_p c_int c_int32 "
        "int32 int64 uint32 uint64 uintp c_int64 c_long advance tuple list reversed TensorArg "
        "Parameter Variable constexpr "
        "broadcast_to reshape expand_dims reinterpret make_gmem_ptr borrowed owned",
    [IGNORES] = "print printf fprintf hash hex id str repr format type static_print "
                "static_assert device_assert assume device_of LOG VLOG __builtin_prefetch cudaFree "
                "cudaPointerGetAttributes cudaIpcGetMemHandle cuPointerGetAttribute",
    [NUMBER] = "min max minimum maximum abs cdiv ceil floor round next_power_of_2 ceil_div",
    [COUNTER] = "range static_range arange program_id irange",
    [LOADS] = "load __ldg __ldcs __ldca __ldcg __ldlu",
    [STORES] = "store atomic_add atomic_max atomic_min atomic_cas atomic_xchg atomic_or atomic_and "
               "atomicAdd atomicSub atomicMax atomicMin atomicExch atomicCAS atomicOr atomicAnd "
               "gpuAtomicAdd gpuAtomicAddNoReturn __stcs __stcg __stwt",
    [FILLS] = "memset cudaMemset cudaMemsetAsync hipMemset hipMemsetAsync fill_n",
    [BLOCK_POINTER] = "make_block_ptr make_tensor_descriptor _experimental_make_tensor_descriptor "
                      "TensorDescriptor",
    [CUTE_TENSOR] = "make_tensor make_layout",
    [SELECTS] = "where",
    [ASSERTS] =
        "assert TORCH_CHECK TORCH_INTERNAL_ASSERT AT_CHECK AT_ASSERT AT_ASSERTM STD_TORCH_CHECK "
        "THArgCheck THAssert _check _assert",
    [CHECKS_CONTIGUITY] = "checkContiguous checkAllContiguous",
    [TESTS_TYPE] = "isinstance hasattr is_tensor",
    [MAKES_LIST] =
        "make_tuple make_pair forward_as_tuple tie vector TensorList variable_list tensor_list "
        "IntArrayRef make_stride",
    [ITERATES] = "zip enumerate map all any",
    [OTHER_BUILT_IN] = "len getattr get dict",
};

// Filled once, then only read.
static TmWordSet *behaviours;
static pthread_once_t once = PTHREAD_ONCE_INIT;

static void set_up(void) {
  behaviours = tm_word_set_new();
  for (size_t i = 1; i < TM_COUNT(names); i++) tm_word_set_add_all(behaviours, names[i], i);
}

static TmValue *reach(TmFlow *flow, const TmCall *call, bool is_written) {
  TmAccess access = {call->values[0], NULL, is_written, tm_place(flow, call->node)};
  tm_access(flow, access, 0, (TmPlace){0});
  return tm_new_value(flow, TM_VALUE_MIX, tm_index(flow, tm_str("loaded")), NULL);
}

static TmValue *block_pointer(TmFlow *flow, const TmCall *call, TmValue *address,
                              TmValue *strides) {
  if (!address || !strides) return NULL;
  if (flow->is_python && !flow->in_kernel)
    address = tm_pointer_to(flow, address, tm_whole_place(flow, call->nodes[0]));
  bool is_listed = strides->kind == TM_VALUE_LIST;
  for (int i = 0; i < (is_listed ? strides->number : 1); i++) {
    TmValue *stride =
        is_listed ? strides->items[i] : tm_element(flow, strides, TM_ANY_ELEMENT, strides->place);
    address =
        tm_new_value(flow, TM_VALUE_SUM, address,
                     tm_new_value(flow, TM_VALUE_PRODUCT, tm_index(flow, call->name), stride));
  }
  // A descriptor is read and written through its methods.
  if (!tm_str_is(call->name, "make_block_ptr"))
    tm_access(flow, (TmAccess){address, NULL, false, tm_place(flow, call->node)}, 0, (TmPlace){0});
  return flow->is_python && !flow->in_kernel ? tm_new_value(flow, TM_VALUE_OBJECT, NULL, NULL)
                                             : address;
}

// CuTe gives a pointer its strides last, alone or in a layout. Those that are types are constants.
static TmValue *cute_tensor(TmFlow *flow, const TmCall *call) {
  TmValue *strides = call->values[call->count - 1];
  if (call->count < 2 || strides->kind != TM_VALUE_LIST || !strides->number) return NULL;
  if (tm_str_is(call->name, "make_layout")) return strides;
  strides = tm_list(flow, strides->items, strides->number, NULL);
  for (int i = 0; i < strides->number; i++)
    if (strides->items[i]->kind == TM_VALUE_UNKNOWN || strides->items[i]->kind == TM_VALUE_LIST)
      strides->items[i] = tm_constant(flow, 1);
  block_pointer(flow, call, call->values[0], strides);
  return tm_new_value(flow, TM_VALUE_OBJECT, NULL, NULL);
}

static void require_packed(TmFlow *flow, TmValue *value, TmPlace site, TmPlace check) {
  for (int i = 0; value->kind == TM_VALUE_LIST && i < value->number; i++)
    require_packed(flow, value->items[i], site, check);
  if (!tm_may_be_tensor(value)) return;
  TmValue *test = tm_test(flow, value, tm_only_layouts(TM_ROW_MAJOR), TM_NOTHING_KNOWN);
  test->place = site;
  tm_require(flow, test, true, check);
}

static TmValue *check_contiguity(TmFlow *flow, const TmCall *call) {
  for (size_t i = 0; i < call->count; i++)
    require_packed(flow, call->values[i], tm_whole_place(flow, call->nodes[i]),
                   tm_place(flow, call->node));
  flow->summary.packs = true;
  return flow->none;
}

// What is not a tensor has no layout.
static TmValue *test_type(TmFlow *flow, const TmCall *call) {
  const TmValue *asked = tm_positional(call, 1);
  bool is_of_tensors =
      asked ? tm_str_in(asked->name, "Tensor contiguous is_contiguous") : call->count == 1;
  return is_of_tensors && flow->is_python && tm_may_be_tensor(call->values[0])
             ? tm_test(flow, call->values[0], TM_NOTHING_KNOWN, tm_only_layouts(0))
             : tm_new_value(flow, TM_VALUE_CONSTANT, NULL, NULL);
}

static bool has_positions(const TmValue *list) {
  return list->kind == TM_VALUE_LIST && !list->a && !list->fields && list->number <= 16;
}

static TmValue *mapped_item(TmFlow *flow, const TmCall *call, int position) {
  enum { MOST_LISTS = 8 };
  TmValue *items[MOST_LISTS];
  bool is_map = tm_str_is(call->name, "map"), is_enumerate = tm_str_is(call->name, "enumerate");
  size_t count = 0;
  if (is_enumerate) items[count++] = tm_index(flow, call->name);
  for (size_t i = is_map; i < (is_enumerate ? 1 : call->positional) && count < MOST_LISTS; i++)
    items[count++] = call->values[i]->kind == TM_VALUE_INDEX
                         ? call->values[i]
                         : tm_element(flow, call->values[i], position, tm_place(flow, call->node));
  if (!is_map) return tm_list(flow, items, count, NULL);
  TmCall inner = {call->node, call->name, items, call->nodes + 1, count, count, false, false, NULL};
  // A map is lazy, so its calls may never be made.
  TmJunction junction = tm_fork(flow);
  tm_next_path(flow, &junction);
  TmValue *result = tm_call_value(flow, call->values[0], &inner);
  tm_arrive(flow, &junction);
  tm_meet(flow, &junction, NULL);
  return tm_weaken(flow, result);
}

static TmValue *iterate(TmFlow *flow, const TmCall *call) {
  TmValue *list = tm_positional(call, tm_str_is(call->name, "map"));
  if (!list) return NULL;
  if (*call->name.at == 'a') {
    if (list->kind != TM_VALUE_LIST) return NULL;
    TmValue *whole = list->a;
    for (int i = 0; i < list->number; i++)
      whole = whole ? tm_new_value(flow, tm_str_is(call->name, "all") ? TM_VALUE_AND : TM_VALUE_OR,
                                   whole, list->items[i])
                    : list->items[i];
    return whole;
  }
  if (!has_positions(list)) return tm_list(flow, NULL, 0, mapped_item(flow, call, TM_ANY_ELEMENT));
  TmValue *items[16];
  for (int i = 0; i < list->number; i++) items[i] = mapped_item(flow, call, i);
  return tm_list(flow, items, list->number, NULL);
}

static TmValue *call_other_built_in(TmFlow *flow, const TmCall *call) {
  TmValue *first = tm_positional(call, 0);
  TmPlace place = tm_place(flow, call->node);
  if (tm_str_is(call->name, "dict") && !first) {
    TmValue *object = tm_new_value(flow, TM_VALUE_OBJECT, NULL, NULL);
    for (size_t i = 0; i < call->count; i++)
      tm_set_field(flow, object, call->nodes[i]->parent->name, call->values[i]);
    return object;
  }
  if (!first) return NULL;
  if (tm_str_is(call->name, "len"))
    return first->kind == TM_VALUE_SIZE && first->number == TM_ALL_DIMENSIONS
               ? tm_about(flow, TM_VALUE_RANK, first->a, 0, place)
           : first->is_tensor ? tm_about(flow, TM_VALUE_SIZE, first, 0, place)
                              : tm_new_value(flow, TM_VALUE_CONSTANT, NULL, NULL);
  // `std::get<1>(pair)`.
  if (tm_str_is(call->name, "get") && call->node->type.len == 1)
    return tm_weaken(flow, tm_element(flow, first, *call->node->type.at - '0', place));
  // A function of an extension module whose name is put together.
  if (tm_str_is(call->name, "getattr") && call->positional > 1 && first->kind == TM_VALUE_FOREIGN) {
    const TmValue *name = call->values[1];
    while (name->kind == TM_VALUE_SUM) name = name->a;
    if (name->kind != TM_VALUE_STRING || !name->name.len) return NULL;
    TmValue *function = tm_new_value(flow, TM_VALUE_FOREIGN, first, NULL);
    function->name = (TmStr){name->name.at + (*name->name.at == '"' || *name->name.at == '\''), 0};
    while (tm_is_word_byte(function->name.at[function->name.len])) function->name.len++;
    function->is_vague = name != call->values[1] || function->name.at[function->name.len] == '{';
    if (function->is_vague && function->name.len < TM_SHORTEST_PREFIX) return NULL;
    function->number =
        first->number == TM_LIBRARY_TORCH_OPS ? TM_LIBRARY_TORCH_OPS : TM_LIBRARY_OTHER;
    return function;
  }
  return NULL;
}

static TmValue *call_listed(TmFlow *flow, TmCall *call, Behaviour behaviour, bool is_triton) {
  TmValue *first = tm_call_argument(call, 0, "pointer");
  bool is_device = is_triton || !flow->is_python;
  if (behaviour == BLOCK_POINTER && (is_triton || flow->in_kernel))
    return block_pointer(flow, call, tm_call_argument(call, 0, "base"),
                         tm_call_argument(call, 2, "strides"));
  if (behaviour == OTHER_BUILT_IN) return call_other_built_in(flow, call);
  if (behaviour == IGNORES) return tm_new_value(flow, TM_VALUE_CONSTANT, NULL, NULL);
  if (behaviour == COUNTER) {
    TmValue *counter = tm_index(flow, call->name);
    for (size_t i = 0; i < call->count; i++)
      counter->hash = counter->hash * 31 + call->values[i]->hash;
    return counter;
  }
  if (!first) return NULL;
  call->values[0] = first;
  switch (behaviour) {
  case PASSES_FIRST:
    if (!is_triton && tm_str_in(call->name, "advance broadcast_to reshape expand_dims"))
      return NULL;
    if (flow->is_python && tm_str_is(call->name, "cast") && !is_triton && call->count > 1 &&
        !tm_has_pointer(flow, first))
      return call->values[1];
    return first;
  case NUMBER:
    return first->is_tensor ? NULL
                            : tm_new_value(flow, TM_VALUE_MIX, first, tm_positional(call, 1));
  case LOADS:
  case STORES:
    return is_triton || (!flow->is_python && !tm_str_in(call->name, "load store"))
               ? reach(flow, call, behaviour == STORES)
               : NULL;
  case FILLS:
    if (!is_device) return NULL;
    tm_access(flow,
              (TmAccess){tm_new_value(flow, TM_VALUE_SUM, first, tm_index(flow, call->name)), NULL,
                         true, tm_place(flow, call->node)},
              ++flow->groups, (TmPlace){0});
    return flow->none;
  case CUTE_TENSOR: return flow->is_python ? NULL : cute_tensor(flow, call);
  case SELECTS:
    return is_triton && call->count == 3 ? tm_either(flow, call->values[1], call->values[2]) : NULL;
  case ASSERTS: tm_require(flow, first, true, tm_place(flow, call->node)); return flow->none;
  case CHECKS_CONTIGUITY: return check_contiguity(flow, call);
  case TESTS_TYPE: return test_type(flow, call);
  case MAKES_LIST:
    if (flow->is_python || (first->kind == TM_VALUE_POINTER && tm_str_is(call->name, "vector") &&
                            call->count == 2 && call->values[1]->kind == TM_VALUE_SUM))
      return NULL;
    return call->count == 1 && first->kind == TM_VALUE_LIST
               ? first
               : tm_list(flow, call->values, call->count, NULL);
  case ITERATES: return flow->is_python ? iterate(flow, call) : NULL;
  default: return NULL;
  }
}

TmValue *tm_call_library(TmFlow *flow, TmCall *call, TmLibraryKind library) {
  pthread_once(&once, set_up);
  const char *checks = flow->summaries->options.contiguity_checks;
  if (checks && tm_str_in(call->name, checks)) return check_contiguity(flow, call);
  Behaviour behaviour = (Behaviour)tm_word_set_find(behaviours, call->name);
  // A project may import Triton's language through a module of its own.
  bool is_triton =
      library == TM_LIBRARY_TRITON || (flow->in_kernel && library != TM_LIBRARY_BUILT_IN);
  if (flow->is_python && !is_triton &&
      (library == TM_LIBRARY_OTHER || library == TM_LIBRARY_TORCH_OPS))
    return NULL;
  if (library == TM_LIBRARY_TORCH && behaviour != ASSERTS && behaviour != CHECKS_CONTIGUITY &&
      !(behaviour == PASSES_FIRST && !tm_str_in(call->name, "reshape broadcast_to")) &&
      !(behaviour == COUNTER && tm_str_is(call->name, "irange")) && behaviour != MAKES_LIST &&
      behaviour != IGNORES && behaviour != TESTS_TYPE)
    return NULL;
  TmValue *result = behaviour ? call_listed(flow, call, behaviour, is_triton) : NULL;
  if (result || !is_triton || !flow->in_kernel) return result;
  // The vendors' own loads and stores take a pointer and offsets.
  bool stores = tm_str_hints(call->name, "store atomic");
  TmValue *pointer = tm_call_argument(call, 0, "ptr"),
          *offsets = tm_call_argument(call, 1, "offsets");
  if (pointer && (stores || tm_str_hints(call->name, "load copy")) &&
      !tm_str_is(call->name, "load") && !tm_str_is(call->name, "store")) {
    if (offsets && tm_str_starts(call->name, "buffer_"))
      tm_access(flow,
                (TmAccess){tm_new_value(flow, TM_VALUE_SUM, pointer, offsets), NULL, stores,
                           tm_place(flow, call->node)},
                0, (TmPlace){0});
    else
      tm_escape(flow, call->values, call->count, tm_place(flow, call->node));
  }
  // Anything else of Triton's computes on values.
  return tm_index(flow, tm_source_text(flow->module->source, call->node->name_span));
}

static TmValue *set_option(TmFlow *flow, const TmCall *call) {
  TmValue *old = call->values[0];
  bool is_known = old->kind == TM_VALUE_OPTIONS;
  TmValue *options =
      tm_new_value(flow, TM_VALUE_OPTIONS, is_known ? old->a : NULL, is_known ? old->b : NULL);
  options->number = !is_known || old->number || tm_str_is(call->name, "layout");
  if (tm_str_is(call->name, "memory_format"))
    options->b = call->values[1]->kind == TM_VALUE_FORMAT
                     ? call->values[1]
                     : tm_new_value(flow, TM_VALUE_FORMAT, NULL, NULL);
  return options;
}

static TmValue *dictionary_entries(TmFlow *flow, const TmCall *call, TmValue *dictionary) {
  TmValue **items = NULL, *rest = NULL;
  if (dictionary->kind == TM_VALUE_OBJECT && !dictionary->meaning)
    for (const TmField *field = dictionary->fields; field; field = field->next)
      if (field->value) arrput(items, field->value);
  if (dictionary->kind == TM_VALUE_PARAMETER)
    rest = tm_element(flow, dictionary, TM_ANY_ELEMENT, dictionary->place);
  if (!items && !rest) return NULL;
  if (tm_str_is(call->name, "items")) {
    TM_EACH(item, items) *item = tm_list(flow, (TmValue *[]){flow->none, *item}, 2, NULL);
    if (rest) rest = tm_list(flow, (TmValue *[]){flow->none, rest}, 2, NULL);
  }
  TmValue *list = tm_list(flow, items, arrlenu(items), rest);
  arrfree(items);
  return list;
}

static TmValue *call_python_holder(TmFlow *flow, const TmCall *call, TmValue *plain) {
  if (plain->kind == TM_VALUE_POINTER && tm_str_is(call->name, "data_as")) return plain;
  return call->count == 1 && tm_str_in(call->name, "items values")
             ? dictionary_entries(flow, call, plain)
             : NULL;
}

// The methods of optionals, containers, options and autograd's context.
TmValue *tm_call_holder_method(TmFlow *flow, TmCall *call) {
  TmStr name = call->name;
  TmValue *object = call->values[0], *plain = tm_plain(object), *first = tm_positional(call, 1);
  TmPlace place = tm_place(flow, call->node);
  if (tm_str_is(name, "save_for_backward")) {
    bool is_listed = !flow->is_python && first && first->kind == TM_VALUE_LIST;
    TmValue *rest = call->is_open ? tm_unknown(flow, TM_DOUBT_SOURCE, place) : NULL;
    tm_set_field(flow, object, tm_str("saved_tensors"),
                 is_listed ? first : tm_list(flow, call->values + 1, call->positional - 1, rest));
    return flow->none;
  }
  if (flow->in_kernel)
    return tm_str_in(name, "to cast reshape broadcast_to advance") ? object : tm_index(flow, name);
  if (first && tm_str_in(name, "append push_back emplace_back") && !object->is_number) {
    if (!flow->is_python) tm_judge_kept_pointer(flow, first, call->nodes[0]);
    tm_add_element(flow, object, first, true);
    if (plain->kind != TM_VALUE_LIST && !flow->is_python && tm_has_pointer(flow, first))
      tm_escape(flow, &first, 1, place);
    return flow->none;
  }
  if (plain->kind == TM_VALUE_OPTIONS && !first) return plain;
  if (flow->is_python) return call_python_holder(flow, call, plain);
  if (tm_accessed(plain) != plain && first && tm_str_in(name, "size stride"))
    return tm_about(flow, tm_str_is(name, "size") ? TM_VALUE_SIZE : TM_VALUE_STRIDE, plain->a,
                    tm_dimension(first), plain->place);
  if (tm_str_is(name, "get_saved_variables"))
    return tm_field(flow, object, tm_str("saved_tensors"), place);
  if (tm_str_is(name, "has_value")) return tm_test(flow, object, TM_NOTHING_KNOWN, TM_ABSENT);
  if (tm_str_in(name, "value toTensor vec get cast") && !first) return object;
  if (tm_str_is(name, "value_or") && first) return tm_either(flow, object, first);
  if (first && tm_str_in(name, "dtype device layout requires_grad pinned_memory memory_format"))
    return set_option(flow, call);
  if (plain->kind == TM_VALUE_SIZE || plain->kind == TM_VALUE_STRIDE) {
    if (tm_str_is(name, "size")) return tm_about(flow, TM_VALUE_RANK, plain->a, 0, place);
    if (tm_str_in(name, "data begin end slice"))
      return tm_about(flow, plain->kind, plain->a, TM_SEVERAL_DIMENSIONS, plain->place);
    if (tm_str_is(name, "equals") && first) return tm_comparison(flow, tm_str("=="), plain, first);
  }
  if (tm_str_in(name, "at front back") &&
      (plain->kind == TM_VALUE_LIST || object->is_tensor || plain->kind == TM_VALUE_SIZE ||
       plain->kind == TM_VALUE_STRIDE))
    return tm_element(
        flow, object,
        first ? (first->is_exact ? first->number : TM_ANY_ELEMENT) : -(*name.at == 'b'), place);
  if (!tm_str_is(name, "data") || call->node->type.len || first) return NULL;
  if (call->nodes[0]->kind == TM_INDEX) tm_take_row(flow, call->nodes[0], call->node);
  return tm_accessed(plain) != plain ? tm_pointer_to(flow, plain->a, plain->place) : object;
}

// Reads names, and binds them.
#include "analyzer/flow/flow.h"
#include "analyzer/meaning/format_argument.h"
#include "analyzer/meaning/types.h"

static TmLibraryKind library_of(TmStr dotted) {
  TmStr rest = dotted, package;
  tm_str_split(&rest, '.', &package);
  if (tm_str_is(package, "torch")) {
    TmStr folder = {dotted.at, tm_str_last_part(dotted, ".").at - dotted.at};
    return tm_str_starts(rest, "ops") ? TM_LIBRARY_TORCH_OPS
           : !folder.len || tm_str_in(folder, "torch. torch.nn.functional. torch._VF.") ||
                   tm_str_is(rest, "nn.functional")
               ? TM_LIBRARY_TORCH
               : TM_LIBRARY_TORCH_OTHER;
  }
  if (tm_str_is(package, "triton") || tm_str_has(dotted, ".triton.language"))
    return TM_LIBRARY_TRITON;
  return tm_str_in(package, "numpy math os sys re logging warnings functools itertools typing "
                            "collections ctypes copy time json operator contextlib builtins einops")
             ? TM_LIBRARY_STANDARD
             : TM_LIBRARY_OTHER;
}

TmValue *tm_from_meaning(TmFlow *flow, TmMeaning meaning, TmStr name) {
  flow->summary.asked |= meaning.asked;
  bool is_own = meaning.count || meaning.module || meaning.package;
  TmValue *value = tm_new_value(flow, is_own ? TM_VALUE_CODE : TM_VALUE_FOREIGN, NULL, NULL);
  value->name = meaning.foreign ? tm_str_last_part(tm_str(meaning.foreign), ".") : name;
  value->number = meaning.foreign ? library_of(tm_str(meaning.foreign)) : TM_LIBRARY_BUILT_IN;
  value->hash = tm_name_hash(name);
  if (is_own) value->meaning = tm_arena_copy(&flow->arena, &meaning, sizeof meaning);
  return value;
}

static TmValue *qualified_name(TmFlow *flow, const TmNode *node) {
  TmStr scope = tm_str_last_part(node->scope, ":");
  if (tm_str_is(node->name, "nullopt")) return flow->none;
  bool is_format =
      tm_str_is(scope, "MemoryFormat") || tm_str_is(node->name, "LEGACY_CONTIGUOUS_MEMORY_FORMAT");
  TmValue *value = tm_new_value(flow, is_format ? TM_VALUE_FORMAT : TM_VALUE_FOREIGN, NULL, NULL);
  value->name = node->name;
  value->hash = tm_name_hash(node->name);
  value->node = node;
  value->number = is_format ? (int)tm_format_spelled(node->name) : TM_LIBRARY_BUILT_IN;
  return value;
}

static TmValue *outer_name(TmFlow *flow, const TmNode *node) {
  TmStr name = node->name;
  if (flow->is_python)
    return tm_from_meaning(flow, tm_python_global(flow->view, flow->module, name, node->span.start),
                           name);
  if (tm_str_in(name, "threadIdx blockIdx") || tm_str_starts(name, "hipThreadIdx_") ||
      tm_str_starts(name, "hipBlockIdx_"))
    return tm_index(flow, name);
  if (tm_str_in(name, "blockDim gridDim nullopt LEGACY_CONTIGUOUS_MEMORY_FORMAT") || node->type.len)
    return qualified_name(flow, node);
  bool is_code = tm_module_defines(flow->module, name) ||
                 (node->parent->kind == TM_CALL && node == node->parent + 1);
  if (flow->function->kind == TM_UNIT_MACRO && !is_code) {
    TmValue *value = tm_new_given(flow, TM_VALUE_FREE, NULL, name, 0);
    value->place = tm_place(flow, node);
    arrlast(flow->givens).slot = &flow->variables[node->variable->index];
    return value;
  }
  return flow->self && tm_str_is(name, "this") ? flow->self : qualified_name(flow, node);
}

// A variable that a nested function reads may have been given another value by the time it runs.
static bool may_have_changed(const TmFlow *flow, const TmVariable *variable) {
  if (variable->is_shared || flow->shares_globals) return true;
  for (const TmFrame *frame = flow->frame; frame && (variable->bindings > 1 || flow->is_over);
       frame = frame->outer)
    if (frame->is_detached && !tm_contains(frame->node, variable->declaration)) return true;
  return false;
}

TmValue *tm_read_name(TmFlow *flow, const TmNode *node) {
  const TmVariable *variable = node->variable;
  if (!variable) return qualified_name(flow, node);
  TmValue **slot = &flow->variables[variable->index];
  if (!*slot && variable->declaration && flow->function->kind != TM_UNIT_STATEMENTS)
    return tm_unknown(flow, TM_DOUBT_SOURCE, tm_place(flow, node));
  // What lies outside is the same on every path, so it needs no trail.
  if (!*slot) *slot = outer_name(flow, node);
  bool is_unsure =
      variable->declaration ? may_have_changed(flow, variable) : (*slot)->kind != TM_VALUE_FREE;
  return is_unsure ? tm_weaken(flow, *slot) : *slot;
}

TmValue **tm_slot_named(TmFlow *flow, const TmNode *node, TmStr name) {
  const TmNode *root = flow->unit->model->root;
  TmValue **slot = NULL;
  for (const TmNode *scope = node; scope && !slot; scope = scope->parent) {
    const TmNode *end = scope == node ? scope : node;
    for (const TmNode *child = scope + 1; child < end; child = tm_after(child))
      for (const TmNode *declared = child; declared < tm_after(child) && declared < end;
           declared = declared->kind == TM_STATEMENT || declared->flags & TM_PREPROCESSOR ||
                              (declared->kind == TM_BLOCK && scope->kind == TM_LOOP)
                          ? declared + 1
                          : tm_after(declared))
        if ((declared->kind == TM_DECLARE || declared->kind == TM_PARAMETER) &&
            declared->variable && tm_str_equal(declared->name, name))
          slot = &flow->variables[declared->variable->index];
  }
  // The macro may be the one to declare it.
  for (const TmNode *use = node; !slot && use < tm_after(root); use++)
    if (use->variable && !use->variable->declaration && tm_str_equal(use->name, name))
      slot = &flow->variables[use->variable->index];
  return slot;
}

void tm_apply_type(TmFlow *flow, TmValue *value, const TmNode *declaration) {
  if (!declaration->type.len || tm_str_is(declaration->type, "auto")) return;
  TmType type = tm_type_named(flow->unit, declaration->type, declaration->flags & TM_POINTER);
  // Layouts are the same on the stable ABI, whose tensors take no format and so are no
  // TM_TYPE_TENSOR.
  const char *name = memmem(declaration->type.at, declaration->type.len, "::Tensor", 8);
  TmStr before = {declaration->type.at, name ? name - declaration->type.at : 0};
  if (name && !tm_is_word_byte(name[8]) && tm_is_stable_space(flow->module, before))
    type = tm_str_has(before, "<") || declaration->flags & TM_POINTER ? TM_TYPE_TENSOR_HOLDER
                                                                      : TM_TYPE_TENSOR;
  if (tm_is_th_tensor(declaration->type)) type = TM_TYPE_TENSOR;
  bool is_tensor =
      type == TM_TYPE_TENSOR || type == TM_TYPE_TENSOR_HOLDER || type == TM_TYPE_TENSOR_LIST;
  bool is_number = type == TM_TYPE_INTEGER || type == TM_TYPE_NUMBER ||
                   type == TM_TYPE_INT64_LIST || type == TM_TYPE_NUMBER_LIST ||
                   tm_str_ends(declaration->type, "constexpr");
  value->is_tensor |= is_tensor;
  value->is_single |= type == TM_TYPE_TENSOR && !flow->is_python;
  value->is_number |= is_number;
  value->is_address |= declaration->flags & TM_POINTER && !is_tensor;
  // An object of another class may have a tensor's methods and yet refuse a format.
  value->hides_kind |= flow->is_python && type == TM_TYPE_OTHER;
}

static void unpack(TmFlow *flow, const TmNode *targets, const TmNode *first, TmValue *value) {
  int count = 0, position = 0;
  bool has_star = false;
  for (const TmNode *target = first; target; target = tm_next(target), count++)
    has_star |= target->kind == TM_SPLAT;
  TmValue *plain = tm_plain(value);
  if ((plain->kind == TM_VALUE_SIZE || plain->kind == TM_VALUE_STRIDE) &&
      plain->number == TM_ALL_DIMENSIONS)
    tm_learn(flow, plain->a,
             has_star ? tm_only_ranks(count - 1, TM_MOST_RANK) : tm_only_ranks(count, count));
  TmValue **items = tm_arena_reserve(&flow->arena, count * sizeof *items), **item = items;
  for (const TmNode *target = first; target; target = tm_next(target), position++) {
    TmPlace place = tm_place(flow, targets);
    if (target->kind != TM_SPLAT) {
      *item++ = tm_element(flow, value, position, place);
      continue;
    }
    *item++ = tm_list(flow, NULL, 0, tm_element(flow, value, TM_ANY_ELEMENT, place));
    position = position - count;
  }
  // A list can be changed through another name, but a display that was just made cannot.
  bool is_display = targets->parent->kind == TM_ASSIGN && tm_last(targets->parent)->kind == TM_LIST;
  item = items;
  for (const TmNode *target = first; target; target = tm_next(target), item++)
    tm_assign(flow, target + (target->kind == TM_SPLAT),
              is_display ? *item : tm_weaken(flow, *item));
}

static void assign_element(TmFlow *flow, const TmNode *target, TmValue *value) {
  TmValue *object = tm_evaluate(flow, target + 1), *index = NULL;
  for (const TmNode *node = tm_next(target + 1); node; node = tm_next(node))
    index = tm_evaluate(flow, node);
  TmPlace place = tm_place(flow, target);
  if (!flow->is_python && index && index->kind != TM_VALUE_POINTER && !object->is_tensor &&
      object->kind != TM_VALUE_LIST)
    tm_access(flow, (TmAccess){tm_new_value(flow, TM_VALUE_SUM, object, index), NULL, true, place},
              0, (TmPlace){0});
  if (object->is_tensor && !tm_is_given(tm_plain(object)))
    tm_write(flow, object, place);
  else if (index && index->kind == TM_VALUE_STRING)
    tm_set_field(flow, object, index->name, value);
  else if (object->kind == TM_VALUE_LIST ||
           (object->is_tensor && value->is_tensor && !flow->is_python))
    tm_add_element(flow, object, value, false);
  else if (tm_has_pointer(flow, value))
    tm_escape(flow, &value, 1, place);
  tm_keep_alive(value, UINT32_MAX);
}

void tm_assign(TmFlow *flow, const TmNode *target, TmValue *value) {
  if (!flow->is_python) tm_judge_kept_pointer(flow, value, target);
  if (target->kind == TM_LIST || tm_is_call(target, "tie")) {
    unpack(flow, target, target->kind == TM_LIST ? tm_first(target) : tm_argument(target, 0),
           value);
  } else if (target->variable) {
    // A field may change while the variable does not, so what is learnt of one is not of the other.
    if (value->kind == TM_VALUE_FIELD || value->kind == TM_VALUE_ELEMENT)
      value = tm_weaken(flow, value);
    if (!target->variable->declaration) tm_read_name(flow, target);
    if (!target->variable->declaration || target->variable->is_shared)
      tm_keep_alive(value, UINT32_MAX);
    tm_set(flow, &flow->variables[target->variable->index], value);
  } else if (target->kind == TM_MEMBER && tm_str_is(target->name, "data") && flow->is_python) {
    if (target[1].kind != TM_CALL) tm_assign(flow, target + 1, value);
    tm_keep_alive(value, UINT32_MAX);
  } else if (target->kind == TM_MEMBER) {
    tm_set_field(flow, tm_evaluate(flow, target + 1), target->name, value);
  } else if (target->kind == TM_INDEX) {
    assign_element(flow, target, value);
  } else if (target->kind == TM_UNARY && tm_str_is(target->name, "*")) {
    TmValue *address = tm_evaluate(flow, target + 1);
    if (address->is_tensor)
      tm_assign(flow, target + 1, value);
    else
      tm_access(flow, (TmAccess){address, NULL, true, tm_place(flow, target)}, 0, (TmPlace){0});
  } else if (tm_is_call(target, "value") && tm_receiver(target)) {
    tm_assign(flow, tm_receiver(target), value);
  } else {
    tm_evaluate(flow, target);
  }
}

TmValue *tm_run_assignment(TmFlow *flow, const TmNode *node) {
  const TmNode *target = node + 1;
  TmValue *value = tm_evaluate(flow, tm_next(target));
  if (node->name.len > 1 && tm_str_ends(node->name, "=")) {
    TmValue *old = tm_evaluate(flow, target);
    tm_keep_alive(value, flow->now);
    if (old->is_tensor && old->kind != TM_VALUE_LIST) {
      tm_write(flow, old, tm_place(flow, target));
      if (target->kind == TM_INDEX)
        tm_write(flow, tm_evaluate(flow, target + 1), tm_place(flow, target));
      return old;
    }
    char sign = node->name.len == 2 ? *node->name.at : 0;
    value = sign == '+' && flow->is_python && old->kind == TM_VALUE_LIST
                ? tm_concatenate(flow, old, value, tm_place(flow, node))
                : tm_new_value(flow,
                               sign == '+' || sign == '-' ? TM_VALUE_SUM
                               : sign == '*'              ? TM_VALUE_PRODUCT
                                                          : TM_VALUE_MIX,
                               old, value);
  }
  tm_assign(flow, target, value);
  return value;
}

// C++ can pass a counter by reference.
static bool may_be_stepped_by_callee(const TmNode *declaration) {
  const TmVariable *variable =
      declaration->flags & (TM_CONST | TM_POINTER) ? NULL : declaration->variable;
  for (const TmNode *use = variable ? variable->first_use : NULL; use; use = use->next_use)
    if (use->parent->kind == TM_CALL && use->parent->parent->kind == TM_STATEMENT &&
        !(use->parent->flags & TM_LAUNCH))
      return true;
  return false;
}

void tm_run_declaration(TmFlow *flow, const TmNode *node) {
  const TmNode *initial = tm_first(node);
  TmValue *value = initial ? tm_evaluate(flow, initial) : NULL;
  TmValue declared = {0};
  tm_note_device_choice(flow, node);
  tm_apply_type(flow, &declared, node);
  bool is_container =
      tm_str_hints(node->type, "vector array list") || (node->flags & TM_POINTER && !initial);
  if (node->flags & TM_CONSTRUCTED && value->kind == TM_VALUE_LIST) {
    bool has_parentheses = flow->module->source->text[initial->span.start] == '(';
    bool is_copy =
        !is_container && value->number == 1 &&
        (declared.is_tensor || declared.is_number || value->items[0]->kind == TM_VALUE_POINTER ||
         node->flags & TM_POINTER || tm_str_is(node->type, "auto"));
    if (!value->number || (is_container && has_parentheses)) {
      if (value->number == 2 && value->items[0]->kind == TM_VALUE_POINTER)
        tm_escape(flow, value->items, 1, (TmPlace){flow->module, node->name_span});
      value = value->number ? tm_list(flow, NULL, 0,
                                      declared.is_tensor ? flow->none : tm_index(flow, node->name))
                            : NULL;
    } else if (is_copy || tm_str_ends(node->type, "TensorArg")) {
      value = value->items[0];
    } else if (!is_container && !(node->flags & TM_POINTER)) {
      // A constructor, or a struct whose fields we know only by position.
      tm_escape(flow, &value, 1, (TmPlace){flow->module, node->name_span});
      TmValue *first = value->items[0];
      value = first->is_tensor && !declared.is_tensor
                  ? tm_new_value(flow, TM_VALUE_OBJECT, NULL, NULL)
                  : NULL;
      if (value) tm_set_field(flow, value, (TmStr){0}, first);
    }
  }
  if (!value)
    value = is_container         ? tm_list(flow, NULL, 0, NULL)
            : declared.is_tensor ? flow->none
            : declared.is_number ? tm_index(flow, node->name)
                                 : tm_new_value(flow, TM_VALUE_OBJECT, NULL, NULL);
  if (tm_is_exactly(value, 0) && may_be_stepped_by_callee(node)) value = tm_index(flow, node->name);
  if (value->kind == TM_VALUE_UNKNOWN && value->born + 1 >= flow->now)
    tm_apply_type(flow, value, node);
  // Another name for a variable lets either change the other.
  if (node->flags & TM_REFERENCE && !(node->flags & TM_CONST) && initial && initial->variable &&
      value->is_tensor) {
    initial->variable->is_shared = true;
    if (node->variable) node->variable->is_shared = true;
  }
  if (node->variable) tm_assign(flow, node, value);
}

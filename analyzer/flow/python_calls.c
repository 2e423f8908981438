// Finds what a Python call names: a library's function, a class, a method, or a binding.
#include "analyzer/flow/flow.h"
#include "analyzer/meaning/tensor_api.h"

static TmMeaning method_of(TmFlow *flow, const TmMeaning *class, const char *name) {
  TmMeaning method = tm_member_meaning(flow->view, class, tm_str(name));
  flow->summary.asked |= method.asked;
  return method;
}

TmValue *tm_call_class(TmFlow *flow, const TmMeaning *class, TmCall *call) {
  TmValue *object = tm_new_value(flow, TM_VALUE_OBJECT, NULL, NULL);
  TmNamedRange methods = tm_methods_of(class->module, class->class_name);
  bool is_applied = tm_is_autograd_class(methods.first->function->bases) &&
                    (call->count || tm_str_is(call->name, "apply"));
  TmMeaning method = method_of(flow, class, is_applied ? "forward" : "__init__");
  object->meaning = class;
  // With a `setup_context`, `forward` takes no context.
  TmValue *result = !method.count ? tm_call_unread(flow, call)
                    : is_applied && method_of(flow, class, "setup_context").count
                        ? tm_call_all(flow, &method, call)
                        : tm_call_with_object(flow, &method, object, call);
  return is_applied ? result : object;
}

TmValue *tm_call_bound(TmFlow *flow, TmBindingKind kind, TmStr space, TmCall *call) {
  if (!tm_holds_tensors(flow, call)) return NULL;
  TmCall unbound = tm_without_first(call, call->has_receiver);
  TmMeaning meaning =
      tm_bound_meaning(flow->view, flow->module, kind, space, call->name, unbound.count);
  flow->summary.asked |= meaning.asked;
  return meaning.count ? tm_call_all(flow, &meaning, &unbound) : NULL;
}

TmValue *tm_call_python_name(TmFlow *flow, const TmValue *callee, TmCall *call) {
  TmLibraryKind library = (TmLibraryKind)callee->number;
  if (library == TM_LIBRARY_TORCH_OPS && callee->a &&
      (tm_str_is(callee->name, "default") ||
       (callee->a->a && callee->a->a->a && !tm_str_is(callee->a->a->name, "ops"))))
    call->name = (callee = callee->a)->name; // an overload, such as `.default`
  if (library == TM_LIBRARY_TORCH_OPS && callee->a && tm_str_is(callee->a->name, "aten"))
    library = TM_LIBRARY_TORCH;
  if (library == TM_LIBRARY_TORCH_OTHER && callee->a && tm_str_is(callee->a->name, "linalg") &&
      tm_api(call->name) == TM_API_BY_COLUMNS)
    library = TM_LIBRARY_TORCH;
  TmValue *result = tm_call_library(flow, call, library);
  if (!result && library == TM_LIBRARY_STANDARD && tm_str_is(call->name, "rearrange"))
    result = tm_rearrange(flow, call);
  // `torch.cuda.FloatTensor(rows, columns)`.
  if (!result && (library == TM_LIBRARY_TORCH || library == TM_LIBRARY_TORCH_OTHER) && callee->a &&
      tm_str_in(callee->a->name, "torch cuda") && tm_str_ends(call->name, "Tensor") &&
      call->count && !call->values[0]->is_tensor)
    result = tm_fresh(flow, TM_NOTHING_KNOWN, tm_place(flow, call->node));
  if (!result && library == TM_LIBRARY_TORCH) result = tm_call_tensor_operator(flow, call);
  if (!result && (library == TM_LIBRARY_OTHER || library == TM_LIBRARY_TORCH_OPS))
    result = tm_call_bound(flow, callee->is_vague ? TM_BOUND_BY_PREFIX : TM_BOUND,
                           callee->a ? callee->a->name : (TmStr){0}, call);
  // `wrap_triton(kernel)`, and decorators that are applied by hand.
  if (!result && call->positional == 1 && call->values[0]->kind == TM_VALUE_CODE &&
      call->values[0]->meaning->count &&
      (library == TM_LIBRARY_TRITON || library == TM_LIBRARY_TORCH_OTHER ||
       library == TM_LIBRARY_TORCH || tm_str_is(call->name, "partial")))
    result = call->values[0];
  return result;
}

TmValue *tm_call_python_object(TmFlow *flow, TmValue *object, const TmCall *call) {
  if (!object->meaning) return NULL;
  TmMeaning method = method_of(flow, object->meaning, "__call__");
  if (!method.count) method = method_of(flow, object->meaning, "forward");
  return method.count ? tm_call_with_object(flow, &method, object, call) : NULL;
}

TmValue *tm_call_own_method(TmFlow *flow, const TmMeaning *class, const TmCall *call) {
  TmMeaning method = tm_member_meaning(flow->view, class, call->name);
  flow->summary.asked |= method.asked;
  if (!method.count) return NULL;
  if (!tm_ask(flow, method.functions[0])->is_stub) return tm_call_all(flow, &method, call);
  TmMeaning overrides = {0};
  TM_EACH_NAMED(each, tm_functions_named(class->module, call->name))
    if (tm_str_has_word(each->function->bases, class->class_name))
      tm_add_function(&overrides, each->function);
  return overrides.count ? tm_call_guessed(flow, &overrides, call) : NULL;
}

// An extension may be loaded at run time. Modules and optimisers have some of its names too, but
// they are kept in attributes and seldom come straight from a call.
TmValue *tm_call_extension(TmFlow *flow, TmCall *call) {
  const TmValue *object = tm_plain(call->values[0]);
  bool is_fetched = call->nodes[0]->kind == TM_CALL && !tm_str_is(call->nodes[0]->name, "super");
  bool may_be_extension =
      is_fetched ? !tm_str_in(call->name, "apply get pop add")
                 : (object->kind == TM_VALUE_UNKNOWN || object->kind == TM_VALUE_FIELD) &&
                       !tm_str_in(call->name, "forward backward apply step update get pop add");
  return may_be_extension ? tm_call_bound(flow, TM_BOUND, object->name, call) : NULL;
}

// A tuple or a function between the brackets is a grid, and Triton passes tensors as addresses.
TmValue *tm_launch_unread(TmFlow *flow, const TmValue *grid, const TmCall *call) {
  if ((grid->kind != TM_VALUE_LIST && grid->kind != TM_VALUE_CLOSURE) || call->is_open ||
      call->count < 3 || flow->in_kernel || !tm_source_has(flow->module->source, "triton"))
    return NULL;
  for (int i = 0; grid->kind == TM_VALUE_LIST && i < grid->number; i++)
    if (grid->items[i]->kind == TM_VALUE_STRING || grid->items[i]->kind == TM_VALUE_OPTIONS)
      return NULL;
  TmValue **values = tm_arena_copy(&flow->arena, call->values, call->count * sizeof *values);
  flow->guards++;
  for (size_t i = call->has_receiver; i < call->count; i++)
    if (tm_seems_tensor(values[i]))
      values[i] = tm_pointer_to(flow, values[i], tm_whole_place(flow, call->nodes[i]));
  flow->guards--;
  tm_escape(flow, values + call->has_receiver, call->count - call->has_receiver,
            tm_place(flow, call->node));
  return flow->none;
}

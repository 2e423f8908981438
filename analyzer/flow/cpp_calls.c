// Finds what a C++ call names: an operator, a function or macro of the project, or a stub.
#include "analyzer/flow/flow.h"
#include "analyzer/meaning/tensor_api.h"

static TmCppCall describe(const TmCall *call, TmStr owner) {
  TmCppCall wanted = {call->name, owner, .arguments = call->count};
  for (size_t i = 0; i < call->count && i < 32; i++) {
    wanted.tensors |= (uint32_t)call->values[i]->is_tensor << i;
    const TmValue *value = call->values[i];
    wanted.numbers |= (uint32_t)((value->kind >= TM_VALUE_SIZE && value->kind <= TM_VALUE_RANK) ||
                                 (value->is_exact && value->number) ||
                                 (tm_is_given(value) && value->is_number && !value->is_address))
                      << i;
    wanted.pointers |=
        (uint32_t)(call->values[i]->kind == TM_VALUE_POINTER || call->values[i]->is_address) << i;
  }
  return wanted;
}

static bool may_name_function(const TmValue *name) {
  return name->node && !name->node->scope.len && name->name.len > 2 &&
         !tm_str_ends(name->name, "_t") &&
         !tm_str_in(name->name, "bool void int float double char long");
}

// A stub or a macro that passes its last arguments on to what was registered for it, and the
// launchers that take a kernel with its arguments, such as `hipLaunchKernelGGL`.
static TmValue *call_indirectly(TmFlow *flow, const TmCall *call) {
  enum { MOST_LEADING = 6 };
  for (size_t leading = 1; leading <= MOST_LEADING && leading < call->count; leading++) {
    TmCall rest = tm_without_first(call, leading);
    const TmValue *named = call->values[0]->kind == TM_VALUE_FOREIGN || call->count < 2
                               ? call->values[0]
                               : call->values[1];
    TmMeaning meaning = {0};
    if (leading == 1)
      meaning = tm_bound_meaning(flow->view, flow->module, TM_DISPATCHED, (TmStr){0},
                                 tm_str_equal(call->values[0]->name, flow->function->name)
                                     ? flow->function->name
                                     : call->name,
                                 rest.count);
    if (!meaning.count && named->kind == TM_VALUE_FOREIGN &&
        (tm_str_hints(call->name, "launchkernel") ||
         (named == call->values[0] && tm_str_is_capitals(call->name) &&
          !tm_str_is_capitals(named->name) && may_name_function(named)))) {
      rest.name = named->name;
      meaning = tm_cpp_meaning(flow->view, flow->module, describe(&rest, flow->function->owner));
    }
    flow->summary.asked |= meaning.asked;
    if (meaning.count) return tm_call_all(flow, &meaning, &rest);
  }
  return NULL;
}

TmValue *tm_call_cpp_name(TmFlow *flow, const TmValue *callee, TmCall *call) {
  TmStr scope = callee->node ? callee->node->scope : (TmStr){0}, root = {scope.at, 0};
  if (tm_str_starts(scope, "::")) root.at = (scope = tm_str_from(scope, 2)).at;
  while (root.len < scope.len && tm_is_word_byte(scope.at[root.len])) root.len++;
  bool is_torch =
           tm_str_in(root, "at torch c10 native aten") || tm_is_stable_space(flow->module, root),
       is_standard = tm_str_in(root, "std thrust cub sycl py");
  bool is_own = tm_module_defines(flow->module, call->name) && !is_standard;
  TmValue *result =
      is_own && !is_torch && !tm_str_starts(call->name, "TORCH_")
          ? NULL
          : tm_call_library(flow, call, is_torch ? TM_LIBRARY_TORCH : TM_LIBRARY_BUILT_IN);
  if (!result && tm_str_starts(call->name, "TH")) result = tm_call_th(flow, call);
  if (!result &&
      (is_torch || (!scope.len && !is_own && call->count &&
                    (call->values[0]->is_tensor || tm_api(call->name) == TM_API_LIKE)))) {
    // The stable ABI has `new_empty(x, sizes)` for `x.new_empty(sizes)`.
    TmCall method = *call;
    method.has_receiver =
        call->count && (tm_str_starts(call->name, "new_") || tm_str_has(call->name, "accessor"));
    result = tm_call_tensor_operator(flow, &method);
  }
  if (!result && is_torch && tm_str_in(call->name, "TensorOptions dtype device"))
    result = tm_new_value(flow, TM_VALUE_OPTIONS, NULL, NULL),
    result->number = tm_str_is(call->name, "TensorOptions") && call->count;
  if (result || is_standard || tm_str_starts(call->name, "AT_DISPATCH_") ||
      (is_torch && !tm_str_has(scope, "native") && !is_own))
    return result;
  // A macro can reach tensors by name.
  bool holds = tm_holds_tensors(flow, call);
  if (!is_own && !holds && !(flow->has_tensors && tm_str_is_capitals(call->name))) return NULL;

  TmStr owner = scope;
  if (memchr(scope.len ? scope.at : "", '<', scope.len)) owner.len = strcspn(scope.at, "<");
  owner = scope.len ? tm_str_last_part(owner, ": ") : flow->function->owner;
  if (tm_str_is(call->name, "apply") && scope.len) {
    TmMeaning forward =
        tm_cpp_meaning(flow->view, flow->module,
                       (TmCppCall){tm_str("forward"), owner, .arguments = call->count + 1});
    flow->summary.asked |= forward.asked;
    if (forward.count)
      return tm_call_with_object(flow, &forward, tm_new_value(flow, TM_VALUE_OBJECT, NULL, NULL),
                                 call);
  }
  bool names_callee =
      call->count && call->values[0]->kind == TM_VALUE_FOREIGN && holds &&
      (tm_str_is_capitals(call->name) || tm_str_equal(call->values[0]->name, flow->function->name));
  if (names_callee && (result = call_indirectly(flow, call))) return result;
  TmMeaning meaning = tm_cpp_meaning(flow->view, flow->module, describe(call, owner));
  flow->summary.asked |= meaning.asked;
  return meaning.count ? tm_call_all(flow, &meaning, call)
         : holds       ? call_indirectly(flow, call)
                       : NULL;
}

// The object's class is not known, so any method that takes these tensors will do.
TmValue *tm_call_cpp_method(TmFlow *flow, TmCall *call) {
  TmCall rest = tm_without_first(call, 1);
  TmCppCall wanted = describe(&rest, (TmStr){0});
  if (!wanted.tensors) return NULL;
  if (call->values[0]->kind == TM_VALUE_OBJECT)
    tm_set_field(flow, call->values[0], (TmStr){0}, rest.values[__builtin_ctz(wanted.tensors)]);
  wanted.is_method = true;
  TmMeaning meaning = tm_cpp_meaning(flow->view, flow->module, wanted);
  flow->summary.asked |= meaning.asked;
  return meaning.count ? tm_call_guessed(flow, &meaning, &rest) : NULL;
}

#include "analyzer/meaning/types.h"

#include "analyzer/meaning/names.h"
#include "analyzer/meaning/tensor_api.h"

enum { MOST_STEPS = 200 };

typedef struct {
  TmAnalysis *analysis;
  int steps;        // left: definitions can refer to one another
  TmLibrary *proof; // NULL if a good guess will do
} Inference;

static TmType infer(Inference *in, TmUnit *unit, const TmNode *node);

static bool is_python(const TmUnit *unit) { return unit->outline->language == TM_PYTHON; }
static bool is_number(TmType type) { return type == TM_TYPE_INTEGER || type == TM_TYPE_NUMBER; }

static TmType element_of(TmType type) {
  switch (type) {
  case TM_TYPE_TENSOR:
  case TM_TYPE_TENSOR_LIST: return TM_TYPE_TENSOR;
  case TM_TYPE_INT64_LIST: return TM_TYPE_INTEGER;
  case TM_TYPE_NUMBER_LIST: return TM_TYPE_NUMBER;
  default: return TM_TYPE_UNKNOWN;
  }
}

static TmType held_by(TmType type) { return type == TM_TYPE_TENSOR_HOLDER ? TM_TYPE_TENSOR : type; }

// The value that an assignment or a loop gives to `target`.
static TmType bound_type(Inference *in, TmUnit *unit, const TmNode *target) {
  const TmNode *binding = target->parent;
  if (binding->kind != TM_ASSIGN || target != binding + 1) return TM_TYPE_UNKNOWN;
  if (binding->type.len) return tm_proven_type_named(in->proof, unit, binding->type, false);
  TmType type = infer(in, unit, tm_next(target));
  return tm_str_is(binding->name, "in")  ? element_of(type)
         : tm_str_is(binding->name, "=") ? type
                                         : TM_TYPE_UNKNOWN;
}

static TmType declared_type(Inference *in, TmUnit *unit, const TmNode *declaration) {
  if (declaration->kind == TM_BLOCK)
    return declaration->size > 2 ? infer(in, unit, declaration + 2) : TM_TYPE_UNKNOWN;
  if (declaration->kind == TM_FUNCTION) return TM_TYPE_OTHER;
  if (declaration->kind == TM_NAME) return bound_type(in, unit, declaration);
  if (declaration->kind == TM_PARAMETER && is_python(unit) &&
      tm_str_is(declaration->name, "self") && unit->owner.len)
    return tm_str_has(unit->owner, "Tensor") || tm_str_hints(unit->bases, "tensor parameter")
               ? TM_TYPE_UNKNOWN
               : TM_TYPE_OTHER;
  if (!tm_str_is(declaration->type, "auto") || declaration->kind == TM_PARAMETER)
    return tm_proven_type_named(in->proof, unit, declaration->type,
                                declaration->flags & TM_POINTER);
  const TmNode *value = tm_first(declaration);
  if (value && declaration->flags & TM_CONSTRUCTED) value = tm_first(value);
  return value ? infer(in, unit, value) : bound_type(in, unit, declaration);
}

// A Python name has a type if every binding that says anything agrees.
static TmType rebound_type(Inference *in, TmUnit *unit, const TmVariable *variable) {
  TmType type = declared_type(in, unit, variable->declaration);
  for (const TmNode *use = variable->first_use; use && in->steps > 0; use = use->next_use) {
    if (use == variable->declaration || use->parent->kind != TM_ASSIGN || use != use->parent + 1)
      continue;
    const TmNode *value = tm_next(use), *object = value;
    while (tm_receiver(object)) object = tm_receiver(object);
    if (tm_is_null(value) || object->variable == variable || !tm_str_is(use->parent->name, "="))
      continue;
    if (bound_type(in, unit, use) != type) return TM_TYPE_UNKNOWN;
  }
  return type;
}

static TmType outer_name_type(Inference *in, TmUnit *unit, TmStr name) {
  TmDeclaration found = tm_library_declaration(in->analysis->library, unit, name);
  // It may be a member of some other class.
  if (in->proof && found.node && found.unit->owner.len &&
      !tm_str_equal(found.unit->owner, unit->owner) &&
      !tm_str_has_word(unit->bases, found.unit->owner))
    return TM_TYPE_UNKNOWN;
  return found.node ? declared_type(in, found.unit, found.node) : TM_TYPE_UNKNOWN;
}

static TmType name_type(Inference *in, TmUnit *unit, const TmNode *node) {
  const TmVariable *variable = node->variable;
  if (variable && variable->declaration)
    return is_python(unit) && variable->bindings > 1
               ? rebound_type(in, unit, variable)
               : declared_type(in, unit, variable->declaration);
  if (is_python(unit))
    return tm_alias_at(unit->outline, node->name, node->span.start) ? TM_TYPE_OTHER
                                                                    : TM_TYPE_UNKNOWN;
  TmStr owner = tm_str_last_part(node->scope, ":");
  if (tm_str_is(owner, "MemoryFormat") || tm_str_is(node->name, "LEGACY_CONTIGUOUS_MEMORY_FORMAT"))
    return TM_TYPE_FORMAT;
  if (tm_str_in(owner, "ScalarType DeviceType Layout") ||
      (tm_str_in(owner, "at torch c10") && tm_str_starts(node->name, "k")))
    return TM_TYPE_OPTION;
  TmType type = outer_name_type(in, unit, node->name);
  bool is_constant = tm_str_in(node->name, "kBool kByte kChar kShort kInt kLong kHalf kFloat "
                                           "kDouble kBFloat16 kCPU kCUDA kStrided kSparse");
  return type == TM_TYPE_UNKNOWN && is_constant ? TM_TYPE_OPTION : type;
}

static TmType member_type(Inference *in, TmUnit *unit, const TmNode *node) {
  if (!is_python(unit))
    return tm_str_is(node[1].name, "this") ? outer_name_type(in, unit, node->name)
                                           : TM_TYPE_UNKNOWN;
  const char *full = tm_python_name(in->analysis, unit, node);
  if (full && tm_str_starts(tm_str(full), "torch."))
    return tm_str_hints(node->name, "_format channels_last") ? TM_TYPE_FORMAT : TM_TYPE_OTHER;
  if (tm_str_in(node->name, "data grad T mT real imag") &&
      infer(in, unit, node + 1) == TM_TYPE_TENSOR)
    return TM_TYPE_TENSOR;
  return TM_TYPE_UNKNOWN;
}

// Methods whose name gives their type away, whatever they are called on.
static TmType telling_method_type(const TmNode *call) {
  bool has_arguments = tm_argument(call, 0) != NULL;
  TmStr name = call->name;
  if (tm_str_in(name, "numel dim ndim dim32 size_from_dim size_to_dim size_between_dim rows cols"))
    return TM_TYPE_INTEGER;
  if (tm_str_is(name, "size")) return has_arguments ? TM_TYPE_INTEGER : TM_TYPE_NUMBER;
  if (tm_str_in(name, "itemsize nbytes length count")) return TM_TYPE_NUMBER;
  if (tm_str_in(name, "sizes dims strides"))
    return has_arguments ? TM_TYPE_UNKNOWN : TM_TYPE_INT64_LIST;
  if (tm_str_is(name, "options")) return TM_TYPE_OPTIONS;
  if (tm_str_in(name, "dtype device layout requires_grad pinned_memory memory_format") &&
      has_arguments)
    return TM_TYPE_OPTIONS;
  if (tm_str_in(name, "dtype scalar_type device layout type")) return TM_TYPE_OPTION;
  if (tm_str_is(name, "suggest_memory_format")) return TM_TYPE_FORMAT;
  if (tm_str_in(name, "toTensor contiguous detach")) return TM_TYPE_TENSOR;
  return TM_TYPE_UNKNOWN;
}

static TmType method_type(Inference *in, TmUnit *unit, const TmNode *call) {
  TmType type = telling_method_type(call);
  if (type && (type != TM_TYPE_TENSOR || !in->proof || tm_str_is(call->name, "toTensor")))
    return type;
  TmType object = infer(in, unit, tm_receiver(call));
  if (call->flags & TM_ARROW) object = held_by(object);
  if (type) return object == type ? type : TM_TYPE_UNKNOWN;
  if (tm_str_in(call->name, "value value_or vec")) return held_by(object);
  if (tm_str_in(call->name, "at front back")) return element_of(object);
  if (object == TM_TYPE_INT64_LIST && tm_str_is(call->name, "slice")) return object;
  TmApi api = tm_api(call->name);
  bool keeps = (api && api <= TM_API_LAST_TENSOR) || tm_is_in_place(call->name);
  return object == TM_TYPE_TENSOR && keeps ? object : TM_TYPE_UNKNOWN;
}

// What a function of this file says it returns.
static TmType returned_type(const Inference *in, const TmUnit *unit, const TmNode *call) {
  TmUnit **functions = tm_units_named(unit->outline, call->name);
  if (arrlen(functions) != 1 || functions[0]->kind != TM_UNIT_FUNCTION || !functions[0]->parameters)
    return TM_TYPE_UNKNOWN;
  const TmSource *source = unit->outline->source;
  const TmToken *end = functions[0]->parameters - 1, *start = functions[0]->first;
  while (tm_token_in(source, start, "static inline constexpr")) start++;
  if (start >= end || tm_token_is(source, start, "template")) return TM_TYPE_UNKNOWN;
  TmType type = tm_proven_type_named(
      in->proof, functions[0],
      tm_source_text(source, (TmSpan){start->span.start, end[-1].span.end}), false);
  return type == TM_TYPE_OTHER ? TM_TYPE_UNKNOWN : type;
}

static TmType cpp_function_type(Inference *in, TmUnit *unit, const TmNode *call) {
  TmStr name = call->name;
  if (tm_str_in(name, "dtype device layout requires_grad CPU CUDA")) return TM_TYPE_OPTIONS;
  if (tm_str_in(name, "InputSize OutputSize")) return TM_TYPE_INTEGER;
  if (tm_str_in(name, "move forward") && tm_argument(call, 0))
    return infer(in, unit, tm_argument(call, 0));
  if (tm_str_starts(call->scope, "std") &&
      tm_str_in(name, "min max abs ceil floor round accumulate distance"))
    return TM_TYPE_NUMBER;
  if (tm_str_in(name, "make_shared make_unique"))
    return tm_proven_type_named(in->proof, unit, call->type, true);
  TmType type = returned_type(in, unit, call);
  if (!type)
    type =
        tm_proven_type_named(in->proof, unit, tm_node_text(unit, call + 1), false); // a constructor
  return type == TM_TYPE_OTHER ? TM_TYPE_UNKNOWN : type;
}

static TmType call_type(Inference *in, TmUnit *unit, const TmNode *call) {
  if (!is_python(unit) && tm_str_in(call->name, "Input Output")) return TM_TYPE_CAFFE2_TENSOR;
  TmCallee callee = tm_spelled_callee(in->analysis, unit, call);
  TmApi api = tm_api(callee.name);
  const TmNode *first = tm_argument(call, 0);
  if (api && api <= TM_API_LAST_TENSOR && callee.is_torch &&
      (callee.is_torch == TM_YES || (first && infer(in, unit, first) == TM_TYPE_TENSOR)))
    return TM_TYPE_TENSOR;
  if (!is_python(unit))
    return tm_receiver(call) ? method_type(in, unit, call) : cpp_function_type(in, unit, call);

  const char *full = tm_python_name(in->analysis, unit, call + 1);
  if (full && tm_str_starts(tm_str(full), "torch.") &&
      tm_proven_type_named(in->proof, unit, callee.name, false) == TM_TYPE_TENSOR)
    return TM_TYPE_TENSOR;
  bool is_class = callee.name.len && callee.name.at[0] >= 'A' && callee.name.at[0] <= 'Z';
  if (full && is_class && !tm_str_hints(callee.name, "tensor variable parameter"))
    return TM_TYPE_OTHER;
  return tm_receiver(call) ? method_type(in, unit, call) : TM_TYPE_UNKNOWN;
}

static TmType operator_type(Inference *in, TmUnit *unit, const TmNode *node) {
  TmType left = infer(in, unit, node + 1);
  if (node->kind == TM_UNARY) {
    if (tm_str_is(node->name, "*")) return held_by(left);
    return tm_str_is(node->name, "&")
               ? (left == TM_TYPE_TENSOR ? TM_TYPE_TENSOR_HOLDER : TM_TYPE_UNKNOWN)
               : left;
  }
  if (!tm_str_in(node->name, "+ - * / % // @ ** << >>")) return TM_TYPE_UNKNOWN;
  TmType right = infer(in, unit, tm_next(node + 1));
  if (left == TM_TYPE_TENSOR || right == TM_TYPE_TENSOR) return TM_TYPE_TENSOR;
  if (left == TM_TYPE_INTEGER && right == TM_TYPE_INTEGER) return left;
  return is_number(left) && is_number(right) ? TM_TYPE_NUMBER : TM_TYPE_UNKNOWN;
}

static TmType infer(Inference *in, TmUnit *unit, const TmNode *node) {
  if (in->steps-- <= 0) return TM_TYPE_UNKNOWN;
  int64_t value;
  switch (node->kind) {
  case TM_NAME: return name_type(in, unit, node);
  case TM_LITERAL:
    return tm_integer(node, &value) ? TM_TYPE_INTEGER
           : tm_is_null(node)       ? TM_TYPE_UNKNOWN
                                    : TM_TYPE_NUMBER;
  case TM_STRING:
  case TM_FUNCTION: return TM_TYPE_OTHER;
  case TM_MEMBER: return member_type(in, unit, node);
  case TM_CALL: return call_type(in, unit, node);
  case TM_INDEX: return element_of(infer(in, unit, node + 1));
  case TM_UNARY:
  case TM_BINARY: return operator_type(in, unit, node);
  case TM_CAST: return tm_proven_type_named(in->proof, unit, node->type, false);
  case TM_LIST:
    return tm_first(node) && infer(in, unit, node + 1) == TM_TYPE_TENSOR ? TM_TYPE_TENSOR_LIST
                                                                         : TM_TYPE_UNKNOWN;
  case TM_CONDITIONAL: {
    TmType then = infer(in, unit, tm_child(node, 1)),
           otherwise = infer(in, unit, tm_child(node, 2));
    return then == otherwise                         ? then
           : is_number(then) && is_number(otherwise) ? TM_TYPE_NUMBER
                                                     : TM_TYPE_UNKNOWN;
  }
  default: return TM_TYPE_UNKNOWN;
  }
}

TmType tm_syntactic_type(TmAnalysis *analysis, TmUnit *unit, const TmNode *node) {
  return infer(&(Inference){analysis, MOST_STEPS, NULL}, unit, node);
}

TmType tm_proven_type(TmAnalysis *analysis, TmUnit *unit, const TmNode *node) {
  return infer(&(Inference){analysis, MOST_STEPS, is_python(unit) ? NULL : analysis->library}, unit,
               node);
}

static TmType with_clang(TmAnalysis *analysis, TmUnit *unit, const TmNode *node, TmType type) {
  const TmNode *method = tm_method_on(node), *call = method ? method : node->parent;
  if (is_python(unit) || call->kind != TM_CALL) return type;
  const TmTypedCall *typed =
      tm_clang_call(analysis->clang, unit->outline->source, call->name_span.start, !type);
  if (!typed) return type;
  size_t position = 0;
  while (!method && tm_argument(call, position) && tm_argument(call, position) != node) position++;
  const char *spelling = method                                 ? typed->receiver
                         : position < arrlenu(typed->arguments) ? typed->arguments[position]
                                                                : "";
  TmType exact = tm_type_named(unit, tm_str(spelling), false);
  return exact ? exact : *spelling && !type && !strchr(spelling, '<') ? TM_TYPE_OTHER : type;
}

TmType tm_type(TmAnalysis *analysis, TmUnit *unit, const TmNode *node) {
  return with_clang(analysis, unit, node, tm_syntactic_type(analysis, unit, node));
}

TmType tm_proven_type_with_clang(TmAnalysis *analysis, TmUnit *unit, const TmNode *node) {
  return with_clang(analysis, unit, node, tm_proven_type(analysis, unit, node));
}

// Whether the same function also uses the object in a way that only tensors allow.
static bool is_used_as_tensor(const TmNode *object) {
  for (const TmNode *use = object->variable ? object->variable->first_use : NULL; use;
       use = use->next_use)
    if (use->parent->kind == TM_MEMBER &&
        tm_str_in(use->parent->name,
                  "contiguous is_contiguous data_ptr requires_grad_ is_cuda unsqueeze"))
      return true;
  return false;
}

TmCertainty tm_receiver_is_tensor(TmAnalysis *analysis, TmUnit *unit, const TmNode *call) {
  const TmNode *object = tm_receiver(call);
  bool is_arrow = call->flags & TM_ARROW;
  // Nearly every `p->clone()` is of a module or a graph, so only a known type counts there.
  TmType type = (is_arrow ? tm_proven_type : tm_proven_type_with_clang)(analysis, unit, object),
         wanted = is_arrow ? TM_TYPE_TENSOR_HOLDER : TM_TYPE_TENSOR;
  if (type) return type == wanted ? TM_YES : TM_NO;
  if (!is_python(unit) && tm_syntactic_type(analysis, unit, object) == wanted) return TM_MAYBE;
  if (is_arrow || !tm_uses_torch(unit->outline)) return TM_NO;
  // Other C++ libraries' tensors have the same methods, but take no format.
  if (!is_python(unit)) return TM_MAYBE;
  const TmNode *next = tm_method_on(call);
  return is_used_as_tensor(object) ||
                 (next && tm_str_in(next->name, "detach contiguous requires_grad_"))
             ? TM_YES
             : TM_MAYBE;
}

// What a matched method is called on, and whether the project has a name of its own.
#include "analyzer/meaning/names.h"
#include "analyzer/meaning/types.h"
#include "rules/table/match.h"

enum { LONGEST_CHAIN = 8 };

// `Input(i)` or `Output(i, ...)`, and nothing after it.
static bool is_operator_tensor(const TmUnit *unit, TmPhrase value) {
  const TmSource *source = unit->outline->source;
  const TmToken *name = tm_phrase_callee(value);
  if (!name || !tm_token_in(source, name, "Input Output") ||
      tm_phrase_ending_at(unit, value.end - 1).first != value.first)
    return false;
  if (tm_member_operator(unit, name) && !tm_token_is(source, value.first, "this")) return false;
  if (name[1].symbol == '<')
    return tm_token_in(source, tm_call_parenthesis(unit, name) - 2, "Tensor TensorCPU TensorCUDA");
  // These operators have tensors of another library.
  return !tm_str_has(unit->bases, "IDEEP") && !tm_str_starts(unit->owner, "IDEEP");
}

static TmType declared_type(const TmLint *lint, TmPhrase object) {
  const TmUnit *unit = lint->unit;
  if (is_operator_tensor(unit, object)) return TM_TYPE_CAFFE2_TENSOR;
  if (!tm_phrase_is_word(object) || unit->outline->language == TM_PYTHON) return TM_TYPE_UNKNOWN;
  TmBinding binding = tm_binding_of(unit, object.first);
  if (!binding.name && tm_str_ends(tm_phrase_text(unit, object), "_"))
    binding = tm_member_binding_of(unit, object.first);
  if (!binding.name) return TM_TYPE_UNKNOWN;
  if (tm_token_is(unit->outline->source, binding.type.first, "auto"))
    return is_operator_tensor(unit, binding.value) ? TM_TYPE_CAFFE2_TENSOR : TM_TYPE_UNKNOWN;
  return tm_proven_type_named(lint->analysis.library, unit, tm_phrase_text(unit, binding.type),
                              false);
}

// Of all that ATen's functions and a tensor's methods give, only storages and scalars have a
// tensor's methods.
static bool comes_from_aten(TmLint *lint, const TmNode *node) {
  for (int step = 0; step < LONGEST_CHAIN && (node = tm_definition(node))->kind == TM_CALL;
       step++) {
    if (tm_str_hints(node->name, "storage impl item local_scalar")) break;
    if (tm_spelled_callee(&lint->analysis, lint->unit, node).is_torch == TM_YES) return true;
    node = tm_receiver(node)         ? tm_receiver(node)
           : tm_is_call(node, "get") ? tm_argument(node, 0)
                                     : NULL;
    if (!node) break;
    if (tm_proven_type(&lint->analysis, lint->unit, node) == TM_TYPE_TENSOR) return true;
  }
  return false;
}

// Clang is used if it has been asked already: a deprecated name is not worth starting it.
static TmType inferred_type(TmLint *lint, const TmToken *name) {
  const TmNode *call = tm_call_at(lint->unit, name), *object = call ? tm_receiver(call) : NULL;
  if (!object) return TM_TYPE_UNKNOWN;
  bool has_clang = lint->analysis.clang && lint->analysis.clang->state == TM_CLANG_PARSED;
  TmType type =
      (has_clang ? tm_proven_type_with_clang : tm_proven_type)(&lint->analysis, lint->unit, object);
  return !type && !tm_is_python(lint) && comes_from_aten(lint, object) ? TM_TYPE_TENSOR : type;
}

// An imported name, or a member of one.
static bool is_module(const TmLint *lint, TmPhrase object) {
  const TmOutline *outline = lint->unit->outline;
  if (!tm_is_python(lint) || !object.first ||
      tm_str_hints(tm_phrase_text(lint->unit, object), "( ["))
    return false;
  const TmAlias *alias =
      tm_alias_at(outline, tm_token_text(outline->source, object.first), object.first->span.start);
  return alias && alias->statement[1].symbol != '=';
}

TmCertainty tm_receiver_fits(TmLint *lint, const TmMatch *match) {
  TmReceiver wanted = match->pattern->entry->receiver;
  const TmToken *name = match->name.first;
  TmPhrase object = tm_object_of(lint->unit, name);
  if (is_module(lint, object)) return TM_NO;
  TmType type = declared_type(lint, object);
  if (wanted == TM_RECEIVER_CAFFE2_TENSOR) return type == TM_TYPE_CAFFE2_TENSOR ? TM_YES : TM_NO;
  bool is_arrow = tm_member_operator(lint->unit, name)->symbol == TM_SYMBOL_ARROW;
  if (!type && wanted == TM_RECEIVER_LIKELY_TENSOR &&
      !tm_project_defines(lint, tm_token_text(lint->unit->outline->source, name), true))
    return TM_YES;
  if (!type) type = inferred_type(lint, name);
  if (type) return type == (is_arrow ? TM_TYPE_TENSOR_HOLDER : TM_TYPE_TENSOR) ? TM_YES : TM_NO;
  if (wanted == TM_RECEIVER_LIKELY_TENSOR || match->pattern->entry->inside) return TM_MAYBE;
  // NumPy and SciPy have these names too.
  if (tm_is_python(lint) && !lint->rule->is_users) return TM_NO;
  return !is_arrow && tm_uses_torch(lint->unit->outline) ? TM_MAYBE : TM_NO;
}

// A prototype, `struct name`, `using name =` or `typedef ... name;`.
static bool declares(const TmUnit *unit, TmStr name, bool as_method) {
  const TmSource *source = unit->outline->source;
  if (!as_method && tm_str_equal(unit->owner, name)) return true;
  if ((unit->owner.len > 0) != as_method) return false;
  if (unit->kind != TM_UNIT_STATEMENTS) return tm_str_equal(unit->name, name);
  for (const TmToken *token = unit->first; token < unit->end; token = tm_token_skip(token)) {
    if (!tm_str_equal(tm_token_text(source, token), name)) continue;
    if (token[1].symbol == '(' ? token > unit->first && tm_is_declarator(unit, token)
        : token[1].symbol == '='
            ? tm_token_is(source, token - 1, "using")
            : token + 1 == unit->end && tm_token_in(source, unit->first, "typedef struct class"))
      return true;
  }
  return false;
}

bool tm_project_defines(TmLint *lint, TmStr name, bool as_method) {
  TmAnswer *answer = tm_memo(lint->unit->outline->memo, __func__, as_method ? "" : NULL, name);
  if (answer->is_known) return answer->yes;
  TmOutline **visible = tm_library_visible(lint->analysis.library, lint->unit->outline);
  bool is_own = false;
  TM_EACH(outline, visible) {
    TM_EACH(unit, (*outline)->units) is_own |= declares(unit, name, as_method);
    TM_EACH(macro, (*outline)->macros) is_own |= !as_method && tm_str_equal(macro->name, name);
  }
  arrfree(visible);
  return tm_remember(answer, is_own);
}

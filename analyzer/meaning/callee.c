#include "analyzer/meaning/callee.h"

#include "analyzer/meaning/types.h"

// Whether a declaration of `name`, such as `Tensor name(const Tensor &x);`, is the project's own.
static bool declares_own(const TmUnit *unit, const TmUnit *caller, TmStr name) {
  if (tm_is_torch_space(tm_str(unit->space)) && !unit->owner.len) return false;
  if (unit->owner.len && !tm_str_equal(unit->owner, caller->owner) &&
      !tm_str_has_word(caller->bases, unit->owner))
    return false;
  if (*unit->space && !tm_is_inside_space(caller->space, unit->space) &&
      !tm_sees_space(caller, caller->first->span.start, unit->space) &&
      !tm_sees_space(caller, caller->end[-1].span.start, unit->space))
    return false;
  if (unit->kind != TM_UNIT_STATEMENTS) return tm_str_equal(unit->name, name);
  for (const TmToken *token = unit->first + 1; token < unit->end && token->symbol != '=';
       token = tm_token_skip(token))
    if (token[1].symbol == '(' && token[-1].symbol != TM_SYMBOL_SCOPE &&
        tm_str_equal(tm_token_text(unit->outline->source, token), name))
      return true;
  return false;
}

static bool project_defines(TmAnalysis *analysis, const TmUnit *caller, TmStr name) {
  TmOutline **visible = tm_library_visible(analysis->library, caller->outline);
  bool found = false;
  TM_EACH(outline, visible) {
    TmUnit **functions = tm_units_named(*outline, name);
    TM_EACH(unit, functions)
      found |= (*unit)->kind == TM_UNIT_MACRO || declares_own(*unit, caller, name);
    for (TmUnit *const *unit = tm_declarations_with(*outline, name); *unit && !found; unit++)
      found = declares_own(*unit, caller, name);
  }
  arrfree(visible);
  return found;
}

static bool sees_rival_library(const TmUnit *unit, uint32_t offset) {
  static const char *const rivals[] = {"xt", "paddle", "nc", "mx", "mlx::core", "tvm", "oneflow"};
  for (size_t i = 0; i < TM_COUNT(rivals); i++)
    if (tm_sees_space(unit, offset, rivals[i])) return true;
  return false;
}

static TmCertainty settle_unqualified(TmAnalysis *analysis, TmUnit *unit, const TmNode *call) {
  if (project_defines(analysis, unit, call->name)) return TM_NO;
  uint32_t offset = call->span.start;
  const TmNode *argument = tm_argument(call, 0);
  TmType type = argument ? tm_proven_type(analysis, unit, argument) : TM_TYPE_OTHER;
  if (type == TM_TYPE_TENSOR && tm_uses_torch(unit->outline)) return TM_YES;
  if (type != TM_TYPE_TENSOR && type != TM_TYPE_UNKNOWN) return TM_NO;
  bool has_rival = sees_rival_library(unit, offset);
  if (!has_rival && (tm_sees_space(unit, offset, "at") || tm_sees_space(unit, offset, "torch")))
    return TM_YES;
  return tm_uses_torch(unit->outline) ||
                 (!has_rival && tm_syntactic_type(analysis, unit, argument) == TM_TYPE_TENSOR)
             ? TM_MAYBE
             : TM_NO;
}

TmCallee tm_callee(TmAnalysis *analysis, TmUnit *unit, const TmNode *call) {
  TmCallee callee = tm_spelled_callee(analysis, unit, call);
  if (unit->outline->language == TM_PYTHON || call[1].kind != TM_NAME) return callee;
  if (callee.is_torch == TM_MAYBE) callee.is_torch = settle_unqualified(analysis, unit, call);
  const TmTypedCall *typed = tm_clang_call(analysis->clang, unit->outline->source,
                                           call->name_span.start, callee.is_torch == TM_MAYBE);
  if (typed && *typed->space) {
    callee.is_torch = tm_is_torch_space(tm_str(typed->space)) ? TM_YES : TM_NO;
    callee.is_native = strcmp(typed->space, "at::native") == 0;
  }
  return callee;
}

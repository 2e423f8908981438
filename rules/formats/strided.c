#include "rules/formats/strided.h"

#include "analyzer/meaning/tensor_api.h"

enum { LONGEST_CHAIN = 8, MOST_USES = 256 };

static bool is_used_as_strided(const TmNode *node) {
  const TmNode *method = tm_method_on(node);
  TmApi api = method ? tm_api(method->name) : TM_API_NONE;
  return api == TM_API_POINTER || api == TM_API_ACCESSOR || api == TM_API_STRIDE ||
         api == TM_API_VIEW || api == TM_API_CONTIGUOUS || tm_is_call(method, "is_contiguous");
}

// Its uses speak for a variable only if they are all of one value.
static bool has_strided_use(const TmVariable *variable) {
  const TmNode *use = variable && variable->bindings <= 1 ? variable->first_use : NULL;
  for (int seen = 0; use && seen < MOST_USES; use = use->next_use, seen++)
    if (is_used_as_strided(use)) return true;
  return false;
}

bool tm_is_shown_strided(const TmNode *tensor) {
  const TmNode *binding = tensor->parent,
               *target = binding->kind == TM_ASSIGN ? binding + 1 : binding;
  if (tm_last(binding) == tensor && (binding->kind == TM_ASSIGN || binding->kind == TM_DECLARE) &&
      has_strided_use(target->variable))
    return true;
  for (int step = 0; tensor && step < LONGEST_CHAIN; step++) {
    if (is_used_as_strided(tensor) || has_strided_use(tensor->variable)) return true;
    tensor = tm_definition(tensor);
    TmApi api = tensor->kind == TM_CALL ? tm_api(tensor->name) : TM_API_NONE;
    bool inherits_kind = tm_str_starts(tensor->name, "new_") || tm_keyword(tensor, "layout");
    if ((api == TM_API_FACTORY && !inherits_kind) || api == TM_API_FACTORY_1D ||
        api == TM_API_DENSIFY || api == TM_API_CONTIGUOUS || api == TM_API_VIEW)
      return true;
    tensor = api == TM_API_CONVERT || api == TM_API_PERMUTE || api == TM_API_ALIAS
                 ? tm_receiver(tensor)
                 : NULL;
  }
  return false;
}

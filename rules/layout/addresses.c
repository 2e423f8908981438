#include "rules/layout/addresses.h"

#include "analyzer/meaning/tensor_api.h"

static bool takes_address(const TmNode *call) {
  TmApi api = call ? tm_api(call->name) : TM_API_NONE;
  return api == TM_API_POINTER || api == TM_API_ACCESSOR || tm_is_call(call, "data");
}

static bool stores_argument(const TmNode *call, bool is_python) {
  return tm_str_starts(call->name, "set") ||
         (tm_receiver(call) && (!is_python || tm_str_in(call->name, "append extend insert add")));
}

TmAddressLife tm_address_life(const TmNode *tensor, bool is_python, bool is_handed_over) {
  const TmNode *node = tm_method_on(tensor);
  if (is_handed_over && !is_python && tensor->parent->kind == TM_CALL)
    node = tensor;
  else if (!takes_address(node))
    return TM_ADDRESS_NOT_TAKEN;
  for (const TmNode *parent; (parent = node->parent); node = parent) {
    switch (parent->kind) {
    case TM_CALL:
      if (parent->flags & TM_LAUNCH) return TM_ADDRESS_FOR_STATEMENT;
      if (tm_str_is(parent->name, "from_blob")) return TM_ADDRESS_FOR_EVER;
      if (node != parent + 1 && stores_argument(parent, is_python)) return TM_ADDRESS_FOR_FUNCTION;
      break;
    case TM_INDEX:
      if (parent->parent->kind != TM_UNARY) return TM_ADDRESS_FOR_STATEMENT;
      break;
    case TM_DECLARE: return TM_ADDRESS_FOR_BLOCK;
    case TM_ASSIGN:
      return is_python && parent[1].kind == TM_NAME ? TM_ADDRESS_FOR_BLOCK
                                                    : TM_ADDRESS_FOR_FUNCTION;
    case TM_COMPREHENSION: return TM_ADDRESS_FOR_FUNCTION;
    case TM_BLOCK: return TM_ADDRESS_FOR_STATEMENT;
    default: break;
    }
  }
  return TM_ADDRESS_FOR_STATEMENT;
}

// Python's variables outlive their block, but a loop binds them anew.
TmAddressLife tm_variable_life(const TmNode *node, bool is_python) {
  for (node = node->parent; node && node->kind != TM_FUNCTION; node = node->parent)
    if (node->kind == TM_LOOP || node->kind == TM_COMPREHENSION ||
        (!is_python && node->kind == TM_BLOCK && node->flags & TM_BRACED && node->parent->parent))
      return TM_ADDRESS_FOR_BLOCK;
  return TM_ADDRESS_FOR_FUNCTION;
}

#include "analyzer/meaning/effects.h"

#include "analyzer/meaning/tensor_api.h"

static bool is_write(const TmNode *node) {
  return node->kind == TM_ASSIGN || (node->kind == TM_UNARY && tm_str_in(node->name, "++ --"));
}

bool tm_changes_between(const TmNode *expression, const TmNode *from, const TmNode *to) {
  TM_EACH_NODE(part, expression) {
    if (is_write(part)) return true;
    for (const TmNode *node = from; part->kind == TM_NAME && node < to; node++) {
      bool is_written =
          node->kind == TM_DECLARE ||
          (node->parent->kind == TM_ASSIGN && node == node->parent + 1) ||
          (node->parent->kind == TM_UNARY && tm_str_in(node->parent->name, "++ -- &"));
      if (is_written && tm_str_equal(node->name, part->name)) return true;
    }
  }
  return false;
}

static bool is_query(const TmNode *call) {
  TmApi api = tm_api(call->name);
  return (api >= TM_API_STRIDE && api <= TM_API_PROPERTY) || tm_str_is(call->name, "has_value") ||
         tm_str_in(call->name, "suggest_memory_format is_contiguous value value_or at Input Get "
                               "InputSize OutputSize int len min max");
}

bool tm_only_reads(const TmNode *node) {
  TM_EACH_NODE(part, node)
    if (is_write(part) || part->kind == TM_ERROR || (part->kind == TM_CALL && !is_query(part)))
      return false;
  return true;
}

bool tm_exits_between(const TmNode *from, const TmNode *to) {
  for (const TmNode *node = from; node < to; node++)
    if (node->kind == TM_RETURN || node->kind == TM_THROW || node->kind == TM_JUMP ||
        (node->kind == TM_CALL && tm_str_is_capitals(node->name) &&
         tm_str_has(node->name, "RETURN")))
      return true;
  return false;
}

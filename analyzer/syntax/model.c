#include "analyzer/syntax/model.h"

enum { LONGEST_DEFINITION_CHAIN = 16 };

const TmNode *tm_child(const TmNode *node, size_t position) {
  TM_EACH_CHILD(child, node)
    if (!position--) return child;
  return NULL;
}

const TmNode *tm_last(const TmNode *node) {
  const TmNode *last = tm_after(node) - 1;
  while (last != node && last->parent != node) last = last->parent;
  return last == node ? NULL : last;
}

const TmNode *tm_enclosing(const TmNode *node, TmKind kind) {
  do node = node->parent;
  while (node && node->kind != kind);
  return node;
}

const TmNode *tm_argument(const TmNode *call, size_t position) {
  TM_EACH_ARGUMENT(argument, call)
    if (argument->kind != TM_KEYWORD && !position--) return argument;
  return NULL;
}

const TmNode *tm_keyword(const TmNode *call, const char *name) {
  TM_EACH_ARGUMENT(argument, call)
    if (argument->kind == TM_KEYWORD && tm_str_is(argument->name, name)) return tm_first(argument);
  return NULL;
}

const TmNode *tm_receiver(const TmNode *call) {
  return call->kind == TM_CALL && call[1].kind == TM_MEMBER ? call + 2 : NULL;
}

const TmNode *tm_method_on(const TmNode *node) {
  const TmNode *member = node->parent;
  return member && member->parent && tm_receiver(member->parent) == node ? member->parent : NULL;
}

const TmNode *tm_definition(const TmNode *node) {
  for (int step = 0; step < LONGEST_DEFINITION_CHAIN; step++) {
    if (node->kind != TM_NAME || !node->variable || !node->variable->value) break;
    node = node->variable->value;
  }
  return node;
}

size_t tm_child_count(const TmNode *node) {
  size_t count = 0;
  TM_EACH_CHILD(child, node) count++;
  return count;
}

bool tm_integer(const TmNode *node, int64_t *value) {
  if (!node) return false;
  bool negative = node->kind == TM_UNARY && tm_str_is(node->name, "-");
  node += negative;
  if (node->kind != TM_LITERAL) return false;
  char *end;
  *value = strtoll(node->name.at, &end, 0);
  if (negative && *value > INT64_MIN) *value = -*value;
  return end > node->name.at && end + strspn(end, "lL") == node->name.at + node->name.len;
}

bool tm_is_null(const TmNode *node) {
  return (node->kind == TM_LITERAL || node->kind == TM_NAME) &&
         tm_str_in(node->name, "None nullptr NULL nullopt");
}

bool tm_same_expression(const TmNode *a, const TmNode *b) {
  if (a->size != b->size) return false;
  for (uint32_t i = 0; i < a->size; i++)
    if (a[i].kind != b[i].kind || a[i].size != b[i].size || a[i].variable != b[i].variable ||
        a[i].kind == TM_STRING || !tm_str_equal(a[i].name, b[i].name) ||
        !tm_str_equal(a[i].scope, b[i].scope) || !tm_str_equal(a[i].type, b[i].type))
      return false;
  return true;
}

const TmToken *tm_open_parenthesis(const TmUnit *unit, const TmNode *call) {
  const TmToken *token = tm_unit_token(unit, call[1].span.end);
  if (token->span.start < call[1].span.end) return NULL;
  if (token->symbol == '<')
    while (token < unit->end && !(token->symbol == '(' && token[-1].symbol == '>'))
      token = tm_token_skip(token);
  return token->symbol == '(' && token->partner ? token : NULL;
}

#include "analyzer/syntax/parser.h"

static const char too_deep[] = "it nests more than 4000 deep";

TmNode *tm_finish(TmParser *p, TmKind kind, TmMark mark) {
  uint32_t start = mark.token->span.start;
  TmSpan span = {start, p->at > mark.token ? p->at[-1].span.end : start};
  uint32_t size = arrlenu(p->nodes) - mark.node + 1;
  TmNode *node = arraddnptr(p->nodes, 1);
  *node = (TmNode){.kind = kind, .size = size, .span = span, .name_span = span};
  return node;
}

TmNode *tm_finish_call(TmParser *p, TmMark mark, size_t callee) {
  TmNode *call = tm_finish(p, TM_CALL, mark);
  const TmNode *named = &p->nodes[callee];
  if (named->kind != TM_NAME && named->kind != TM_MEMBER) return call;
  call->name = named->name;
  call->name_span = named->name_span;
  call->scope = named->scope;
  call->type = named->type;
  call->flags = named->flags & TM_ARROW;
  return call;
}

TmNode *tm_leaf(TmParser *p, TmKind kind, int count) {
  TmMark mark = tm_mark(p);
  p->at += count;
  TmNode *node = tm_finish(p, kind, mark);
  node->name = tm_spelling(p, mark.token, p->at);
  return node;
}

TmStr tm_spelling(TmParser *p, const TmToken *first, const TmToken *end) {
  if (first >= end) return (TmStr){0};
  TmStr text = tm_source_text(p->source, (TmSpan){first->span.start, end[-1].span.end});
  const TmToken *token = first + 1;
  while (token < end &&
         (token->span.start == token[-1].span.end || (token->span.start == token[-1].span.end + 1 &&
                                                      p->source->text[token[-1].span.end] == ' ')))
    token++;
  if (token == end) return text;
  char *copy = tm_arena_alloc(p->arena, text.len + 1), *to = copy;
  for (token = first; token < end; token++) {
    if (token > first && token->span.start != token[-1].span.end) *to++ = ' ';
    TmStr part = tm_token_text(p->source, token);
    to = mempcpy(to, part.at, part.len);
  }
  return (TmStr){copy, to - copy};
}

void tm_name_node(TmParser *p, TmNode *node, const TmToken *first, const TmToken *end) {
  if (first >= end) return;
  node->name = tm_spelling(p, first, end);
  node->name_span = (TmSpan){first->span.start, end[-1].span.end};
}

static void reverse(TmNode *first, TmNode *end) {
  for (; first + 1 < end; first++) {
    TmNode held = *first;
    *first = *--end;
    *end = held;
  }
}

void tm_swap_nodes(TmParser *p, size_t first, size_t middle) {
  TmNode *end = p->nodes + arrlen(p->nodes);
  reverse(p->nodes + first, p->nodes + middle);
  reverse(p->nodes + middle, end);
  reverse(p->nodes + first, end);
}

void tm_finish_parentheses(TmParser *p, TmMark mark) {
  size_t count = arrlenu(p->nodes) - mark.node;
  if (count && arrlast(p->nodes).size == count)
    arrlast(p->nodes).span = (TmSpan){mark.token->span.start, p->at[-1].span.end};
  else
    tm_finish(p, TM_OTHER, mark);
}

void tm_syntax_error(TmParser *p) { arrput(p->errors, p->at->span.start); }

void tm_expect(TmParser *p, char symbol) {
  if (!tm_accept(p, symbol)) tm_syntax_error(p);
}

void tm_missing(TmParser *p) {
  tm_syntax_error(p);
  tm_finish(p, TM_ERROR, tm_mark(p));
}

void tm_recover(TmParser *p, TmParseFunction *parse) {
  if (tm_at_end(p)) return;
  TmMark mark = tm_mark(p);
  tm_syntax_error(p);
  while (!tm_at_end(p)) {
    const TmToken *before = p->at;
    parse(p);
    p->at += p->at == before;
  }
  tm_finish(p, TM_ERROR, mark);
}

const TmToken *tm_enter(TmParser *p) {
  const TmToken *outer_end = p->end, *close = p->at + p->at->partner;
  if (close > p->at && close < outer_end)
    p->end = close;
  else
    tm_syntax_error(p);
  p->at++;
  return outer_end;
}

void tm_leave(TmParser *p, const TmToken *outer_end, TmParseFunction *parse) {
  // What follows a bracket that is never closed is left to the statements around it.
  if (p->end == outer_end) return;
  tm_recover(p, parse);
  p->at = p->end + 1;
  p->end = outer_end;
}

void tm_descend(TmParser *p, TmParseFunction *parse) {
  if (p->depth == TM_MAX_DEPTH && !p->refusal) p->refusal = too_deep;
  if (p->refusal) {
    p->at = p->end;
    tm_missing(p);
    return;
  }
  p->depth++;
  parse(p);
  p->depth--;
}

// Puts each node before its descendants. Returns NULL if they nest past the limit, as a long sum
// can.
static TmNode *put_in_source_order(const TmNode *nodes, TmArena *arena) {
  size_t count = arrlenu(nodes), depth = 0;
  TmNode *ordered = tm_arena_reserve(arena, count * sizeof *ordered);
  const TmNode *parent = NULL;
  for (size_t i = count; i--; depth++) {
    for (; parent && (size_t)(parent - ordered) - (depth - 1) > i; depth--) parent = parent->parent;
    if (depth == TM_MAX_DEPTH) return NULL;
    TmNode *node = &ordered[i + 1 - nodes[i].size + depth];
    *node = nodes[i];
    node->parent = parent;
    parent = node;
  }
  return ordered;
}

const TmModel *tm_model(TmUnit *unit) {
  if (unit->model) return unit->model;
  TmOutline *outline = unit->outline;
  TmModel *model = unit->model = TM_NEW(&outline->arena, TmModel);
  TmParser p = {unit, outline->source, &outline->arena, .at = unit->first, .end = unit->end};
  arrsetcap(p.nodes, (size_t)(unit->end - unit->first) + 4);
  (outline->language == TM_CPP ? tm_parse_cpp_unit : tm_parse_python_unit)(&p);
  TmNode *root = p.refusal ? NULL : put_in_source_order(p.nodes, p.arena);
  model->root = root;
  model->refusal = root || p.refusal ? p.refusal : too_deep;
  model->errors = arrlenu(p.errors);
  model->error_offsets = tm_arena_copy(p.arena, p.errors, arrlenu(p.errors) * sizeof *p.errors);
  if (root) model->variable_count = tm_bind_variables(root, outline->language, p.arena);
  arrfree(p.nodes);
  arrfree(p.errors);
  return model;
}

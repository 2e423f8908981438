#include "analyzer/syntax/lower.h"

const TmSyntax *tm_syntax_child(const TmSyntax *syntax, size_t position) {
  TM_EACH_SYNTAX(child, syntax)
    if (!position--) return child;
  return NULL;
}

const TmSyntax *tm_syntax_last(const TmSyntax *syntax) {
  const TmSyntax *last = NULL;
  TM_EACH_SYNTAX(child, syntax) last = child;
  return last;
}

bool tm_syntax_is(const TmLowering *l, const TmSyntax *syntax, const char *symbols) {
  return syntax && tm_str_in(tm_str(l->grammar->forms[syntax->form].symbol), symbols);
}

TmStr tm_syntax_between(const TmLowering *l, uint32_t start, uint32_t end) {
  while (start < end && l->text[start] == ' ') start++;
  while (start < end && l->text[end - 1] == ' ') end--;
  return (TmStr){l->text + start, start < end ? end - start : 0};
}

static TmSpan source_span(const TmLowering *l, const TmSyntax *syntax) {
  uint32_t start = l->origin[syntax->start],
           end = syntax->end > syntax->start ? l->origin[syntax->end - 1] + 1 : start;
  return (TmSpan){start, end > start ? end : start};
}

size_t tm_node_open(TmLowering *l, TmKind kind, const TmSyntax *syntax) {
  TmSpan span = source_span(l, syntax);
  *arraddnptr(l->nodes, 1) = (TmNode){.kind = kind, .size = 1, .span = span, .name_span = span};
  return arrlenu(l->nodes) - 1;
}

void tm_node_close(TmLowering *l, size_t node) {
  static const uint8_t promised[TM_ERROR + 1] = {
      [TM_MEMBER] = 1,        [TM_CALL] = 1,   [TM_KEYWORD] = 1,   [TM_SPLAT] = 1,
      [TM_INDEX] = 1,         [TM_UNARY] = 1,  [TM_BINARY] = 2,    [TM_CONDITIONAL] = 3,
      [TM_CAST] = 1,          [TM_ASSIGN] = 2, [TM_DECORATOR] = 1, [TM_FUNCTION] = 1,
      [TM_COMPREHENSION] = 1, [TM_IF] = 2,     [TM_LOOP] = 2,      [TM_BRANCHES] = 1,
      [TM_ASSERT] = 1};
  size_t child = node + 1;
  for (int missing = promised[l->nodes[node].kind]; missing; missing--) {
    TmSpan end = {l->nodes[node].span.end, l->nodes[node].span.end};
    if (child == arrlenu(l->nodes))
      arrput(l->nodes, ((TmNode){.kind = TM_OTHER, .size = 1, .span = end}));
    child += l->nodes[child].size;
  }
  l->nodes[node].size = arrlenu(l->nodes) - node;
}

void tm_node_name(TmLowering *l, size_t node, const TmSyntax *name) {
  if (!name) return;
  l->nodes[node].name = tm_syntax_text(l, name);
  l->nodes[node].name_span = source_span(l, name);
}

void tm_node_full_name(TmLowering *l, size_t node, uint32_t start, uint32_t end) {
  uint32_t name = start, open = 0;
  for (uint32_t at = start, depth = 0; at < end; at++) {
    char c = l->text[at];
    if (c == '<' && !depth++) open = at;
    depth -= c == '>' && depth;
    if (c == ':' && !depth) name = at + 1, open = 0;
  }
  TmNode *named = &l->nodes[node];
  if (name > start + 1)
    named->scope = tm_syntax_between(l, start, name > start + 2 ? name - 2 : name);
  if (open) named->type = tm_syntax_between(l, open + 1, end - 1);
  named->name = tm_syntax_between(l, name, open ? open : end);
  name = named->name.at - l->text;
  named->name_span = source_span(l, &(TmSyntax){.start = name, .end = name + named->name.len});
}

static size_t open_by_form(TmLowering *l, const TmSyntax *syntax) {
  return tm_node_open(l, l->grammar->forms[syntax->form].kind, syntax);
}

void tm_lower(TmLowering *l, const TmSyntax *syntax) {
  if (!syntax) return;
  TmLowerFunction *lower = l->grammar->forms[syntax->form].lower;
  if (lower) {
    lower(l, syntax);
    return;
  }
  size_t node = open_by_form(l, syntax);
  tm_lower_children(l, syntax);
  tm_node_close(l, node);
}

void tm_lower_range(TmLowering *l, const TmSyntax *syntax, const TmSyntax *first,
                    const TmSyntax *stop) {
  for (; first && first != stop && first < syntax + syntax->size; first += first->size)
    tm_lower(l, first);
}

void tm_lower_children(TmLowering *l, const TmSyntax *syntax) {
  tm_lower_range(l, syntax, syntax + 1, NULL);
}

void tm_lower_nothing(TmLowering *l, const TmSyntax *syntax) { (void)l, (void)syntax; }

void tm_lower_leaf(TmLowering *l, const TmSyntax *syntax) {
  tm_node_name(l, open_by_form(l, syntax), syntax);
}

void tm_lower_operator(TmLowering *l, const TmSyntax *syntax) {
  size_t node = open_by_form(l, syntax);
  const TmSyntax *first = tm_syntax_child(syntax, 0), *second = tm_syntax_child(syntax, 1);
  if (first)
    l->nodes[node].name =
        first->start > syntax->start
            ? tm_syntax_between(l, syntax->start, first->start)
            : tm_syntax_between(l, first->end, second ? second->start : syntax->end);
  tm_lower_children(l, syntax);
  tm_node_close(l, node);
}

void tm_lower_parentheses(TmLowering *l, const TmSyntax *syntax) {
  bool has_one_child = syntax->size > 1 && syntax[1].size + 1 == syntax->size;
  size_t node = has_one_child ? arrlenu(l->nodes) : tm_node_open(l, TM_OTHER, syntax);
  tm_lower_children(l, syntax);
  if (!has_one_child)
    tm_node_close(l, node);
  else if (node < arrlenu(l->nodes))
    l->nodes[node].span = source_span(l, syntax);
}

void tm_lower_as_block(TmLowering *l, const TmSyntax *syntax) {
  if (!syntax) return;
  bool is_block = l->grammar->forms[syntax->form].kind == TM_BLOCK;
  size_t node = is_block ? 0 : tm_node_open(l, TM_BLOCK, syntax);
  tm_lower(l, syntax);
  if (!is_block) tm_node_close(l, node);
}

void tm_lower_branches(TmLowering *l, const TmSyntax *syntax) {
  size_t node = tm_node_open(l, TM_BRANCHES, syntax);
  bool is_try = tm_syntax_is(l, syntax, "try_statement");
  l->nodes[node].flags = is_try ? TM_TRY : 0;
  TM_EACH_SYNTAX(child, syntax) {
    bool holds_cases = !is_try && l->grammar->forms[child->form].kind == TM_BLOCK;
    (holds_cases ? tm_lower_children : tm_lower)(l, child);
  }
  tm_node_close(l, node);
}

// A module has no function around it, and a parse error can swallow the one that a unit had.
void tm_lower_root(TmLowering *l, const TmSyntax *syntax) {
  const TmSyntax *first = tm_syntax_child(syntax, 0);
  if (first && l->grammar->forms[first->form].kind == TM_FUNCTION && !tm_syntax_child(syntax, 1)) {
    tm_lower(l, first);
    return;
  }
  size_t node = tm_node_open(l, TM_FUNCTION, syntax);
  tm_lower_as_block(l, syntax);
  tm_node_close(l, node);
}

void tm_drop_cast_keyword(TmLowering *l, size_t call) {
  if (arrlenu(l->nodes) != call + 2 || !l->nodes[call + 1].type.len ||
      !tm_str_in(l->nodes[call + 1].name, "static_cast reinterpret_cast const_cast dynamic_cast"))
    return;
  l->nodes[call].kind = TM_CAST;
  l->nodes[call].type = arrpop(l->nodes).type;
}

void tm_close_call(TmLowering *l, size_t call, size_t callee) {
  tm_node_close(l, call);
  if (l->nodes[call].kind == TM_CAST) return;
  TmNode *node = &l->nodes[call];
  const TmNode *named = &l->nodes[callee];
  if (named->kind != TM_NAME && named->kind != TM_MEMBER) return;
  node->name = named->name;
  node->name_span = named->name_span;
  node->scope = named->scope;
  node->type = named->type;
  node->flags |= named->flags & TM_ARROW;
}

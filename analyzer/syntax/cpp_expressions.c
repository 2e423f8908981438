#include "analyzer/syntax/cpp.h"

typedef enum {
  NO_OPERATOR,
  ASSIGNMENT,
  OR,
  AND,
  BIT_OR,
  BIT_XOR,
  BIT_AND,
  EQUALITY,
  ORDER,
  SHIFT,
  SUM,
  PRODUCT
} Level;

typedef struct {
  Level level;
  int length; // in tokens
} Operator;

static void parse_unary(TmParser *p);

static Operator operator_at(const TmParser *p) {
  const TmToken *token = p->at;
  if (tm_at_end(p)) return (Operator){0};
  if (tm_token_in(p->source, token, "and or"))
    return (Operator){tm_first_byte(p, token) == 'a' ? AND : OR, 1};
  bool is_doubled = tm_joins(token, token->symbol);
  switch (token->symbol) {
  case '=': return (Operator){ASSIGNMENT, 1};
  case TM_SYMBOL_OPERATOR: {
    char first = tm_first_byte(p, token);
    return (Operator){strchr("=!", first) ? EQUALITY : strchr("<>", first) ? ORDER : ASSIGNMENT, 1};
  }
  case '<':
  case '>':
    if (tm_joins(token, TM_SYMBOL_OPERATOR)) return (Operator){ASSIGNMENT, 2};
    return (Operator){is_doubled ? SHIFT : ORDER, 1 + is_doubled};
  case '|': return (Operator){is_doubled ? OR : BIT_OR, 1 + is_doubled};
  case '&': return (Operator){is_doubled ? AND : BIT_AND, 1 + is_doubled};
  case '^': return (Operator){BIT_XOR, 1};
  case '+':
  case '-': return (Operator){SUM, 1};
  case '*':
  case '/':
  case '%': return (Operator){PRODUCT, 1};
  default: return (Operator){0};
  }
}

static bool at_ellipsis(const TmParser *p) {
  return tm_at(p, '.') && tm_joins(p->at, '.') && tm_joins(p->at + 1, '.');
}

// Ends a name or a member with the `scope::name<type>` at the cursor.
static TmNode *finish_name(TmParser *p, TmKind kind, TmMark mark, bool is_type) {
  const TmToken *first = p->at, *last = first;
  const TmToken *end = tm_cpp_name_end(p, first, is_type, &last);
  if (end == first) tm_syntax_error(p);
  p->at = end < p->end ? end : p->end;
  TmNode *node = tm_finish(p, kind, mark);
  const TmToken *name_end = last < p->at ? last + 1 : last, *scope_end = last;
  while (name_end < p->at && name_end->symbol != '<') name_end++;
  tm_name_node(p, node, last, name_end);
  node->type = tm_spelling(p, name_end + 1, p->at - 1);
  while (scope_end > first && scope_end->symbol != TM_SYMBOL_SCOPE) scope_end--;
  if (scope_end->symbol == TM_SYMBOL_SCOPE)
    node->scope = tm_spelling(p, first, scope_end + (scope_end == first));
  return node;
}

// The token after a type with no name, such as `const float *`; or NULL.
static const TmToken *type_end(const TmParser *p, const TmToken *token, bool *is_certain) {
  TmCppType type = tm_cpp_type(p, token);
  if (!type.first) return NULL;
  const TmToken *end = tm_cpp_skip_pointers(p, type.rest, &type.flags);
  *is_certain = type.is_certain || end > type.rest;
  if (end->symbol == '(' && tm_token_among(end + 1, "*&") && end->partner == 2)
    end = tm_token_skip(end + 3);
  return end;
}

// Whether the tokens up to the next comma, or to the end, hold a semicolon.
static bool holds_statements(const TmParser *p, const TmToken *token, const TmToken *end) {
  for (; token < end && token < p->end; token = tm_token_skip(token))
    if (token->symbol == ';' || (token->kind == TM_TOKEN_WORD && tm_token_among(token + 1, "({") &&
                                 tm_token_in(p->source, token, "if for while switch do try")))
      return true;
  return false;
}

// A macro's argument can also be a type, an operator, statements or nothing.
static void parse_argument(TmParser *p) {
  TmMark mark = tm_mark(p);
  const TmToken *token = p->at;
  if (tm_at(p, ',')) {
    tm_finish(p, TM_OTHER, mark);
    return;
  }
  bool is_certain = false, may_be_type = token[1].kind == TM_TOKEN_WORD ||
                                         tm_token_among(token + 1, "*&<") ||
                                         token[1].symbol == TM_SYMBOL_SCOPE;
  const TmToken *end = may_be_type ? type_end(p, token, &is_certain) : NULL;
  if (end && is_certain && (end == p->end || end->symbol == ',')) {
    tm_leaf(p, TM_NAME, end - token);
  } else if (token->kind == TM_TOKEN_PUNCTUATION && !token->partner &&
             (token + 1 == p->end || token[1].symbol == ',')) {
    tm_leaf(p, TM_OTHER, 1);
  } else if (tm_at(p, '.') && token[1].kind == TM_TOKEN_WORD && token[2].symbol == '=') {
    p->at += 3;
    tm_cpp_assignment(p);
    tm_name_node(p, tm_finish(p, TM_KEYWORD, mark), token + 1, token + 2);
  } else {
    tm_cpp_assignment(p);
    if (!at_ellipsis(p)) return;
    p->at += 3;
    tm_finish(p, TM_SPLAT, mark)->name = tm_str("*");
  }
}

// Where the arguments end and a macro's statements begin, or the end.
static const TmToken *statements_start(const TmParser *p) {
  const TmToken *start = p->at;
  if (!holds_statements(p, p->at, p->end)) return p->end;
  for (const TmToken *token = start; token < p->end && !holds_statements(p, token, token + 1);) {
    token = token->kind == TM_TOKEN_WORD ? tm_cpp_name_end(p, token, false, NULL)
                                         : tm_token_skip(token);
    if (token[-1].symbol == ',') start = token;
    if (token->symbol == '<' && tm_joins(token, '<')) break;
  }
  return start;
}

void tm_cpp_arguments(TmParser *p) {
  bool is_closed = p->at->partner > 0;
  const TmToken *outer_end = tm_enter(p), *statements = is_closed ? statements_start(p) : p->end;
  while (p->at < statements) {
    parse_argument(p);
    if (!tm_accept(p, ',')) break;
  }
  if (p->at == statements && !tm_at_end(p)) {
    TmMark mark = tm_mark(p);
    while (!tm_at_end(p)) tm_descend(p, tm_cpp_statement);
    tm_finish(p, TM_BLOCK, mark);
  }
  tm_leave(p, outer_end, tm_cpp_assignment);
}

static void parse_captures(TmParser *p) {
  const TmToken *outer_end = tm_enter(p);
  while (!tm_at_end(p)) {
    TmMark mark = tm_mark(p);
    if (p->at++->kind != TM_TOKEN_WORD || !tm_accept(p, '=')) continue;
    tm_cpp_assignment(p);
    TmNode *capture = tm_finish(p, TM_DECLARE, mark);
    tm_name_node(p, capture, mark.token, mark.token + 1);
    capture->type = tm_str("auto");
  }
  tm_leave(p, outer_end, tm_cpp_assignment);
}

// Also Objective-C's `[object message]` and `^{ ... }`.
static void parse_lambda(TmParser *p) {
  TmMark mark = tm_mark(p);
  const TmToken *body = tm_token_skip(p->at), *parameters = NULL;
  while (body < p->end && !tm_token_among(body, "{;") && (parameters || body->symbol != ',')) {
    if (body->symbol == '(' && !parameters && tm_cpp_word(p, body - 1) != TM_WORD_ATTRIBUTE)
      parameters = body;
    const TmToken *close = body->symbol == '<' ? tm_closing_angle(body) : NULL;
    body = close ? close + 1 : tm_token_skip(body);
  }
  if (body >= p->end || body->symbol != '{') {
    if (!tm_at(p, '[')) {
      tm_missing(p);
      return;
    }
    const TmToken *outer_end = tm_enter(p);
    while (!tm_at_end(p))
      if (!tm_accept(p, ':') && !tm_accept(p, ',')) tm_cpp_statement(p);
    tm_leave(p, outer_end, tm_cpp_assignment);
    tm_finish(p, TM_OTHER, mark);
    return;
  }
  if (tm_at(p, '[')) parse_captures(p);
  if (parameters) {
    p->at = parameters;
    tm_cpp_parameters(p);
  }
  p->at = body;
  tm_cpp_block(p);
  tm_finish(p, TM_FUNCTION, mark);
}

// Literals may be joined by macros, as in `"%" PRId64` and `#x " is missing"`.
static void parse_string(TmParser *p) {
  TmMark mark = tm_mark(p);
  while (tm_at_kind(p, TM_TOKEN_STRING) || tm_at(p, '#') ||
         (tm_cpp_word(p, p->at) == TM_WORD_NAME && p->at[1].symbol != ':')) {
    bool is_macro_call =
        p->at->kind == TM_TOKEN_WORD && p->at[1].partner > 0 && p->at[1].symbol == '(';
    p->at = is_macro_call ? tm_token_skip(p->at + 1) : p->at + 1;
  }
  tm_finish(p, TM_STRING, mark);
}

static void parse_braces(TmParser *p) {
  TmMark mark = tm_mark(p);
  if (holds_statements(p, p->at + 1, p->at + p->at->partner)) {
    tm_cpp_block(p);
    return;
  }
  tm_cpp_arguments(p);
  tm_finish(p, TM_LIST, mark);
}

static void parse_word(TmParser *p) {
  TmMark mark = tm_mark(p);
  int count = 0;
  switch (p->at->symbol == TM_SYMBOL_SCOPE ? TM_WORD_NAME : tm_cpp_word(p, p->at)) {
  case TM_WORD_LITERAL: tm_leaf(p, TM_LITERAL, 1); break;
  case TM_WORD_BUILT_IN:
    while (tm_cpp_word(p, p->at + count) == TM_WORD_BUILT_IN) count++;
    tm_leaf(p, TM_NAME, count);
    break;
  case TM_WORD_NAME:
    if (p->at + 1 < p->end && (p->at[1].kind == TM_TOKEN_STRING || p->at[1].symbol == '#'))
      parse_string(p);
    else
      finish_name(p, TM_NAME, mark, false);
    break;
  default:
    if (tm_accept_word(p, "typename"))
      finish_name(p, TM_NAME, mark, true);
    else
      tm_missing(p);
  }
}

static void parse_primary(TmParser *p) {
  TmMark mark = tm_mark(p);
  const TmToken *token = p->at;
  if (tm_at_kind(p, TM_TOKEN_WORD) || tm_at(p, TM_SYMBOL_SCOPE)) {
    parse_word(p);
  } else if (tm_at_kind(p, TM_TOKEN_NUMBER)) {
    tm_leaf(p, TM_LITERAL, 1);
  } else if (tm_at_kind(p, TM_TOKEN_STRING) || tm_at(p, '#')) {
    parse_string(p);
  } else if (tm_at(p, '(')) {
    const TmToken *outer_end = tm_enter(p);
    if (!tm_at_end(p)) tm_cpp_expression(p);
    tm_leave(p, outer_end, tm_cpp_assignment);
    tm_finish_parentheses(p, mark);
  } else if (tm_at(p, '{')) {
    parse_braces(p);
  } else if (tm_at(p, '[') || tm_at(p, '^')) {
    parse_lambda(p);
  } else if (at_ellipsis(p)) {
    tm_leaf(p, TM_OTHER, 3);
  } else if (tm_at(p, '.') && token[1].kind == TM_TOKEN_NUMBER && token + 1 < p->end) {
    tm_leaf(p, TM_LITERAL, 2);
  } else {
    tm_missing(p);
  }
}

// The arguments after `<<<...>>>`, or NULL. Old formatters leave spaces in those.
static const TmToken *launch_arguments(const TmParser *p) {
  const TmToken *token = p->at;
  if (token->symbol != '<' || token[1].symbol != '<' || token[2].symbol != '<') return NULL;
  for (; token < p->end && token->symbol != ';'; token = tm_token_skip(token))
    if (token->symbol == '(' && token[-1].symbol == '>' && token[-2].symbol == '>' &&
        token[-3].symbol == '>')
      return token;
  return NULL;
}

static void parse_call(TmParser *p, TmMark mark, bool is_launch) {
  size_t last = arrlenu(p->nodes) - 1;
  TmNode callee = p->nodes[last];
  if (callee.type.len && callee.kind == TM_NAME && tm_at(p, '(') &&
      tm_str_in(callee.name, "static_cast reinterpret_cast const_cast dynamic_cast")) {
    arrsetlen(p->nodes, last);
    const TmToken *outer_end = tm_enter(p);
    tm_cpp_expression(p);
    tm_leave(p, outer_end, tm_cpp_assignment);
    tm_finish(p, TM_CAST, mark)->type = callee.type;
    return;
  }
  tm_cpp_arguments(p);
  tm_finish_call(p, mark, last)->flags |= is_launch ? TM_LAUNCH : 0;
}

static bool at_step(const TmParser *p) {
  return (tm_at(p, '+') || tm_at(p, '-')) && tm_joins(p->at, p->at->symbol);
}

static void parse_postfix(TmParser *p) {
  TmMark mark = tm_mark(p);
  parse_primary(p);
  while (!tm_at_end(p) && arrlast(p->nodes).kind != TM_BLOCK) {
    const TmToken *token = p->at, *launch = launch_arguments(p);
    if (launch) p->at = launch;
    if (tm_at(p, '(') || (tm_at(p, '{') && arrlast(p->nodes).kind == TM_NAME)) {
      parse_call(p, mark, launch);
    } else if (tm_at(p, '[')) {
      tm_cpp_arguments(p);
      tm_finish(p, TM_INDEX, mark);
    } else if (!at_ellipsis(p) && (tm_accept(p, '.') || tm_accept(p, TM_SYMBOL_ARROW))) {
      if (!tm_accept(p, '~')) tm_accept(p, '*');
      finish_name(p, TM_MEMBER, mark, false)->flags = token->symbol == '.' ? 0 : TM_ARROW;
    } else if (at_step(p)) {
      p->at += 2;
      tm_finish(p, TM_UNARY, mark)->name = tm_spelling(p, token, p->at);
    } else {
      break;
    }
  }
}

// `(T)x` is a cast whatever T is, but `(a) - b` only if `a` must be a type.
static bool is_cast(const TmParser *p) {
  const TmToken *close = p->at + p->at->partner, *next = close + 1;
  bool is_certain = false;
  if (next >= p->end || close <= p->at || type_end(p, p->at + 1, &is_certain) != close)
    return false;
  if (next->kind != TM_TOKEN_PUNCTUATION) return !tm_token_in(p->source, next, "and or");
  if (next->symbol == '(') {
    for (const TmToken *token = next + 1; token < next + next->partner;
         token = tm_token_skip(token))
      if (token->symbol == ',' && !is_certain) return false;
    return next->partner > 1;
  }
  is_certain |= tm_str_ends(tm_token_text(p->source, close - 1), "_t");
  return tm_token_among(next, is_certain ? "!~{.*&+-" : "!~{") || next->symbol == TM_SYMBOL_SCOPE;
}

static void parse_new(TmParser *p) {
  if (tm_at(p, '(')) tm_cpp_arguments(p);
  TmCppType type = tm_cpp_type(p, p->at);
  if (type.first) p->at = tm_cpp_skip_pointers(p, type.rest, &type.flags);
  while (tm_at(p, '[') || tm_at(p, '(') || tm_at(p, '{')) tm_cpp_arguments(p);
}

static void parse_word_operator(TmParser *p, TmMark mark) {
  TmStr word = tm_token_text(p->source, p->at++);
  if (tm_str_in(word, "sizeof alignof")) {
    if (at_ellipsis(p)) p->at += 3;
    if (tm_at(p, '(') && tm_token_skip(p->at) <= p->end)
      p->at = tm_token_skip(p->at);
    else
      tm_descend(p, parse_unary);
    arrsetlen(p->nodes, mark.node);
    tm_finish(p, TM_LITERAL, mark)->name = tm_spelling(p, mark.token, p->at);
  } else if (tm_str_is(word, "new")) {
    parse_new(p);
    tm_finish(p, TM_OTHER, mark);
  } else if (tm_str_is(word, "throw")) {
    if (!tm_at_end(p) && !tm_at(p, ';')) tm_cpp_assignment(p);
    tm_finish(p, TM_THROW, mark);
  } else {
    if (tm_at(p, '[') && p->at->partner == 1) p->at += 2;
    tm_descend(p, parse_unary);
    tm_finish(p, tm_str_is(word, "not") ? TM_UNARY : TM_OTHER, mark)->name = word;
  }
}

static void parse_unary(TmParser *p) {
  p->at += tm_at(p, TM_SYMBOL_SCOPE) && tm_cpp_word(p, p->at + 1) == TM_WORD_OPERATOR;
  TmMark mark = tm_mark(p);
  const TmToken *token = p->at;
  if (tm_at(p, '(') && is_cast(p)) {
    p->at = tm_token_skip(token);
    tm_descend(p, parse_unary);
    tm_finish(p, TM_CAST, mark)->type = tm_spelling(p, token + 1, token + token->partner);
  } else if (!tm_at_end(p) && token->symbol && tm_token_among(token, "-+!~*&@")) {
    p->at += 1 + at_step(p);
    TmStr name = tm_spelling(p, token, p->at);
    tm_descend(p, parse_unary);
    tm_finish(p, TM_UNARY, mark)->name = name;
  } else if (tm_cpp_word(p, token) == TM_WORD_OPERATOR) {
    parse_word_operator(p, mark);
  } else {
    parse_postfix(p);
  }
}

static void parse_operators(TmParser *p, Level lowest) {
  TmMark mark = tm_mark(p);
  parse_unary(p);
  for (Operator op; (op = operator_at(p)).level >= lowest;) {
    TmStr name = tm_spelling(p, p->at, p->at + op.length);
    p->at += op.length;
    parse_operators(p, op.level + 1);
    tm_finish(p, TM_BINARY, mark)->name = name;
  }
}

static void parse_assignment(TmParser *p) {
  TmMark mark = tm_mark(p);
  parse_operators(p, OR);
  Operator op = operator_at(p);
  if (tm_accept(p, '?')) {
    tm_cpp_expression(p);
    tm_expect(p, ':');
    tm_cpp_assignment(p);
    tm_finish(p, TM_CONDITIONAL, mark);
  } else if (op.level == ASSIGNMENT) {
    TmStr name = tm_spelling(p, p->at, p->at + op.length);
    p->at += op.length;
    tm_cpp_assignment(p);
    tm_finish(p, TM_ASSIGN, mark)->name = name;
  }
}

void tm_cpp_assignment(TmParser *p) { tm_descend(p, parse_assignment); }

void tm_cpp_expression(TmParser *p) {
  TmMark mark = tm_mark(p);
  tm_cpp_assignment(p);
  while (tm_accept(p, ',')) {
    tm_cpp_assignment(p);
    tm_finish(p, TM_BINARY, mark)->name = tm_str(",");
  }
}

#include "analyzer/syntax/python.h"

typedef enum {
  NO_OPERATOR,
  OR,
  AND,
  NOT,
  COMPARISON,
  BIT_OR,
  BIT_XOR,
  BIT_AND,
  SHIFT,
  SUM,
  PRODUCT,
  SIGN,
  POWER
} Level;

typedef struct {
  Level level;
  int length; // in tokens
} Operator;

static const char reserved[] = "and as assert async break class continue def del elif else except "
                               "finally for from global if import in is nonlocal or pass raise "
                               "return try while with";

static void parse_operators(TmParser *p, Level lowest);
static void parse_conditional(TmParser *p);

static bool is_walrus(const TmParser *p, const TmToken *token) {
  return token->symbol == TM_SYMBOL_OPERATOR && tm_first_byte(p, token) == ':';
}

int tm_python_augmented_length(const TmParser *p) {
  const TmToken *token = p->at;
  if (tm_at_end(p)) return 0;
  if (token->symbol == TM_SYMBOL_OPERATOR) return strchr("+-*/%&|^@", tm_first_byte(p, token)) != 0;
  return 2 * (tm_joins(token, TM_SYMBOL_OPERATOR) && token->symbol == tm_first_byte(p, token + 1));
}

static Operator word_operator(const TmParser *p) {
  const TmSource *source = p->source;
  if (tm_token_is(source, p->at, "or")) return (Operator){OR, 1};
  if (tm_token_is(source, p->at, "and")) return (Operator){AND, 1};
  if (tm_token_is(source, p->at, "in")) return (Operator){COMPARISON, 1};
  if (tm_token_is(source, p->at, "is"))
    return (Operator){COMPARISON,
                      1 + (p->at + 1 < p->end && tm_token_is(source, p->at + 1, "not"))};
  bool is_not_in = tm_token_is(source, p->at, "not") && tm_token_is(source, p->at + 1, "in");
  return (Operator){is_not_in && p->at + 1 < p->end ? COMPARISON : NO_OPERATOR, 2};
}

static Operator operator_at(const TmParser *p) {
  if (tm_at_end(p) || tm_python_augmented_length(p)) return (Operator){0};
  if (p->at->kind == TM_TOKEN_WORD) return word_operator(p);
  bool is_doubled = tm_joins(p->at, p->at->symbol);
  switch (p->at->symbol) {
  case TM_SYMBOL_OPERATOR: return (Operator){is_walrus(p, p->at) ? NO_OPERATOR : COMPARISON, 1};
  case '<':
  case '>': return (Operator){is_doubled ? SHIFT : COMPARISON, 1 + is_doubled};
  case '|': return (Operator){BIT_OR, 1};
  case '^': return (Operator){BIT_XOR, 1};
  case '&': return (Operator){BIT_AND, 1};
  case '+':
  case '-': return (Operator){SUM, 1};
  case '*': return (Operator){is_doubled ? POWER : PRODUCT, 1 + is_doubled};
  case '/': return (Operator){PRODUCT, 1 + is_doubled};
  case '%':
  case '@': return (Operator){PRODUCT, 1};
  default: return (Operator){0};
  }
}

static bool starts_expression(const TmParser *p) {
  if (tm_at_end(p)) return false;
  if (p->at->kind == TM_TOKEN_WORD) return !tm_token_in(p->source, p->at, reserved);
  return p->at->kind != TM_TOKEN_PUNCTUATION || tm_token_among(p->at, "([{-+~*.");
}

// Only calls matter in an f-string, so a field without a parenthesis is passed over.
static void parse_fields(TmParser *p, const TmToken *string) {
  const char *text = p->source->text;
  for (uint32_t at = string->span.start, end = string->span.end; at < end; at++) {
    if (text[at] != '{' || text[++at] == '{') continue;
    uint32_t start = at;
    for (int depth = 1; at < end && (depth += (text[at] == '{') - (text[at] == '}'));) at++;
    if (at == end || !memchr(text + start, '(', at - start)) continue;
    TmTokens tokens = tm_lex_python(p->source, (TmSpan){start, at});
    const TmToken *resume = p->at, *outer_end = p->end;
    p->at = tokens.code + 1;
    p->end = &arrlast(tokens.code);
    if (starts_expression(p)) tm_python_expressions(p);
    p->at = resume;
    p->end = outer_end;
    tm_tokens_free(&tokens);
  }
}

static void parse_string(TmParser *p) {
  TmMark mark = tm_mark(p);
  for (; tm_at_kind(p, TM_TOKEN_STRING); p->at++)
    if (p->at->symbol == TM_SYMBOL_F_STRING) parse_fields(p, p->at);
  tm_finish(p, TM_STRING, mark);
}

static bool starts_clause(const TmParser *p) {
  return !tm_at_end(p) && tm_token_in(p->source, p->at, "for async");
}

// The element, which starts at `element`, has been read. It is moved behind the clauses.
static void parse_clauses(TmParser *p, size_t element) {
  size_t clauses = arrlenu(p->nodes);
  for (;;) {
    TmMark mark = tm_mark(p);
    tm_accept_word(p, "async");
    if (tm_accept_word(p, "for")) {
      tm_python_targets(p);
      if (!tm_accept_word(p, "in")) tm_syntax_error(p);
      parse_operators(p, OR);
      tm_finish(p, TM_ASSIGN, mark)->name = tm_str("in");
    } else if (tm_accept_word(p, "if")) {
      parse_operators(p, OR);
      tm_finish(p, TM_OTHER, mark);
    } else {
      break;
    }
  }
  tm_swap_nodes(p, element, clauses);
}

static void parse_entry(TmParser *p) {
  TmMark mark = tm_mark(p);
  tm_python_expression(p);
  if (!tm_accept(p, ':')) return;
  tm_python_expression(p);
  tm_finish(p, TM_OTHER, mark);
}

// Parentheses, a tuple, a list, a set, a dictionary or a comprehension.
static void parse_display(TmParser *p) {
  TmMark mark = tm_mark(p);
  char bracket = p->at->symbol;
  const TmToken *outer_end = tm_enter(p);
  TmKind kind = bracket == '{' ? TM_OTHER : TM_LIST;
  bool is_single = bracket == '(' && !tm_at_end(p);
  while (!tm_at_end(p)) {
    (bracket == '{' ? parse_entry : tm_python_expression)(p);
    if (starts_clause(p)) {
      parse_clauses(p, mark.node);
      kind = TM_COMPREHENSION;
    }
    if (!tm_accept(p, ',')) break;
    is_single = false;
  }
  tm_leave(p, outer_end, tm_python_expression);
  if (is_single && kind == TM_LIST)
    tm_finish_parentheses(p, mark);
  else
    tm_finish(p, kind, mark);
}

static void parse_atom(TmParser *p) {
  const TmToken *token = p->at;
  if (!starts_expression(p) || token->symbol == '*') {
    tm_missing(p);
    return;
  }
  if (token->kind == TM_TOKEN_WORD) {
    tm_leaf(p, tm_token_in(p->source, token, "True False None") ? TM_LITERAL : TM_NAME, 1);
  } else if (token->kind == TM_TOKEN_STRING) {
    parse_string(p);
  } else if (token->kind == TM_TOKEN_NUMBER) {
    tm_leaf(p, TM_LITERAL, 1);
  } else if (token->symbol != '.') {
    parse_display(p);
  } else if (token[1].kind == TM_TOKEN_NUMBER && token + 1 < p->end) {
    tm_leaf(p, TM_LITERAL, 2);
  } else if (tm_joins(token, '.') && tm_joins(token + 1, '.')) {
    tm_leaf(p, TM_SLICE, 3);
  } else {
    tm_missing(p);
  }
}

static void parse_argument(TmParser *p) {
  TmMark mark = tm_mark(p);
  if (p->at->kind == TM_TOKEN_WORD && p->at[1].symbol == '=' && p->at + 1 < p->end) {
    p->at += 2;
    tm_python_expression(p);
    tm_name_node(p, tm_finish(p, TM_KEYWORD, mark), mark.token, mark.token + 1);
    return;
  }
  tm_python_expression(p);
  if (!starts_clause(p)) return;
  parse_clauses(p, mark.node);
  // A generator shares the call's parentheses.
  TmNode *generator = tm_finish(p, TM_COMPREHENSION, mark);
  generator->span = (TmSpan){mark.token[-1].span.start, p->at->span.end};
}

static void parse_subscript(TmParser *p) {
  TmMark mark = tm_mark(p);
  if (!tm_at(p, ':')) tm_python_expression(p);
  int colons = 0;
  bool has_step = false;
  for (; colons < 2 && tm_accept(p, ':'); colons++) {
    if (!starts_expression(p)) continue;
    tm_python_expression(p);
    has_step = colons;
  }
  if (!colons) return;
  TmNode *slice = tm_finish(p, TM_SLICE, mark);
  slice->name = tm_spelling(p, mark.token, p->at);
  slice->flags = has_step ? TM_STEPPED : 0;
}

static void parse_items(TmParser *p, TmParseFunction *parse_item) {
  const TmToken *outer_end = tm_enter(p);
  while (!tm_at_end(p)) {
    parse_item(p);
    if (!tm_accept(p, ',')) break;
  }
  tm_leave(p, outer_end, tm_python_expression);
}

static void parse_primary(TmParser *p) {
  TmMark mark = tm_mark(p);
  parse_atom(p);
  for (size_t indexed = 0; !tm_at_end(p);) {
    size_t last = arrlenu(p->nodes) - 1;
    if (tm_at(p, '.') && p->at[1].kind == TM_TOKEN_WORD && p->at + 1 < p->end) {
      p->at += 2;
      tm_name_node(p, tm_finish(p, TM_MEMBER, mark), p->at - 1, p->at);
    } else if (tm_at(p, '(')) {
      bool is_launch = p->nodes[last].kind == TM_INDEX && p->at[-1].symbol == ']';
      parse_items(p, parse_argument);
      tm_finish_call(p, mark, is_launch ? indexed : last)->flags = is_launch ? TM_LAUNCH : 0;
    } else if (tm_at(p, '[')) {
      indexed = last;
      parse_items(p, parse_subscript);
      tm_finish(p, TM_INDEX, mark);
    } else {
      break;
    }
  }
}

static void parse_signed(TmParser *p) { parse_operators(p, SIGN); }
static void parse_negated(TmParser *p) { parse_operators(p, NOT); }

static void parse_unary(TmParser *p) {
  TmMark mark = tm_mark(p);
  if (tm_accept_word(p, "await")) {
    tm_descend(p, parse_signed);
    tm_finish(p, TM_OTHER, mark);
    return;
  }
  bool is_not = tm_accept_word(p, "not");
  if (!is_not && !tm_accept(p, '-') && !tm_accept(p, '+') && !tm_accept(p, '~')) {
    parse_primary(p);
    return;
  }
  tm_descend(p, is_not ? parse_negated : parse_signed);
  tm_finish(p, TM_UNARY, mark)->name = tm_token_text(p->source, mark.token);
}

static void parse_operators(TmParser *p, Level lowest) {
  TmMark mark = tm_mark(p);
  parse_unary(p);
  for (Operator op; (op = operator_at(p)).level >= lowest;) {
    TmStr name = tm_spelling(p, p->at, p->at + op.length);
    // `a < b < c` is one node.
    do {
      p->at += op.length;
      if (op.level == POWER)
        tm_descend(p, parse_signed);
      else
        parse_operators(p, op.level + 1);
    } while (op.level == COMPARISON && (op = operator_at(p)).level == COMPARISON);
    tm_finish(p, TM_BINARY, mark)->name = name;
  }
}

TmStr tm_python_annotation(TmParser *p) {
  TmMark mark = tm_mark(p);
  tm_python_expression(p);
  arrsetlen(p->nodes, mark.node);
  return tm_spelling(p, mark.token, p->at);
}

void tm_python_parameters(TmParser *p, bool are_annotated) {
  while (!tm_at_end(p) && !tm_at(p, ':')) {
    TmMark mark = tm_mark(p);
    while (tm_accept(p, '*') || tm_accept(p, '/')) {
    }
    const TmToken *name = p->at;
    if (tm_at_kind(p, TM_TOKEN_WORD)) {
      p->at++;
      TmStr type = are_annotated && tm_accept(p, ':') ? tm_python_annotation(p) : (TmStr){0};
      if (tm_accept(p, '=')) tm_python_expression(p);
      TmNode *parameter = tm_finish(p, TM_PARAMETER, mark);
      tm_name_node(p, parameter, name, name + 1);
      parameter->type = type;
      parameter->flags = name > mark.token ? TM_VARIADIC : 0;
    }
    if (!tm_accept(p, ',')) break;
  }
}

static void parse_conditional(TmParser *p) {
  TmMark mark = tm_mark(p);
  if (tm_accept_word(p, "lambda")) {
    tm_python_parameters(p, false);
    tm_expect(p, ':');
    TmMark body = tm_mark(p);
    tm_descend(p, parse_conditional);
    tm_finish(p, TM_RETURN, body);
    tm_finish(p, TM_BLOCK, body);
    tm_finish(p, TM_FUNCTION, mark);
    return;
  }
  parse_operators(p, OR);
  size_t condition = arrlenu(p->nodes);
  if (!tm_accept_word(p, "if")) return;
  parse_operators(p, OR);
  tm_swap_nodes(p, mark.node, condition);
  if (!tm_accept_word(p, "else")) tm_syntax_error(p);
  tm_descend(p, parse_conditional);
  tm_finish(p, TM_CONDITIONAL, mark);
}

static void parse_starred(TmParser *p, TmParseFunction *parse) {
  TmMark mark = tm_mark(p);
  int stars = tm_accept(p, '*');
  stars += stars && tm_accept(p, '*');
  tm_descend(p, parse);
  if (stars) tm_finish(p, TM_SPLAT, mark)->name = tm_str(stars == 1 ? "*" : "**");
}

static void parse_yielded(TmParser *p) {
  tm_accept_word(p, "from");
  if (starts_expression(p)) tm_python_expressions(p);
}

void tm_python_expression(TmParser *p) {
  TmMark mark = tm_mark(p);
  if (tm_accept_word(p, "yield")) {
    tm_descend(p, parse_yielded);
    tm_finish(p, TM_OTHER, mark)->flags = TM_YIELD;
  } else if (tm_at_kind(p, TM_TOKEN_WORD) && is_walrus(p, p->at + 1) && p->at + 1 < p->end) {
    tm_leaf(p, TM_NAME, 1);
    p->at++;
    tm_descend(p, parse_conditional);
    tm_finish(p, TM_ASSIGN, mark)->name = tm_str("=");
  } else {
    parse_starred(p, parse_conditional);
  }
}

static void parse_list(TmParser *p, TmParseFunction *parse_item) {
  TmMark mark = tm_mark(p);
  parse_item(p);
  if (!tm_at(p, ',')) return;
  while (tm_accept(p, ',') && starts_expression(p)) parse_item(p);
  tm_finish(p, TM_LIST, mark);
}

static void parse_target(TmParser *p) { parse_starred(p, parse_primary); }

void tm_python_expressions(TmParser *p) { parse_list(p, tm_python_expression); }

void tm_python_targets(TmParser *p) { parse_list(p, parse_target); }

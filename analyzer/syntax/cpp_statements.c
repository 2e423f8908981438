// C++ statements, with the habits of macros: those that stand for a statement or a loop's header.
#include "analyzer/syntax/cpp.h"

static bool at_later_arm(const TmParser *p) {
  return tm_at_kind(p, TM_TOKEN_DIRECTIVE) && p->at->symbol != TM_SYMBOL_IF;
}

static void parse_statements(TmParser *p) {
  while (!tm_at_end(p)) tm_descend(p, tm_cpp_statement);
}

void tm_cpp_block(TmParser *p) {
  TmMark mark = tm_mark(p);
  const TmToken *outer_end = tm_enter(p);
  parse_statements(p);
  tm_leave(p, outer_end, tm_cpp_statement);
  tm_finish(p, TM_BLOCK, mark)->flags = TM_BRACED;
}

// A block, whether or not it has braces.
static void parse_body(TmParser *p) {
  while (tm_at(p, '[') && p->at[1].symbol == '[' && tm_token_skip(p->at) < p->end)
    p->at = tm_token_skip(p->at);
  TmMark mark = tm_mark(p);
  bool is_braced = tm_at(p, '{');
  if (!tm_at_end(p)) tm_descend(p, tm_cpp_statement);
  if (!is_braced) tm_finish(p, TM_BLOCK, mark);
}

// An #if whose arms hold whole statements reads as an `if`.
static void parse_directive(TmParser *p) {
  TmMark mark = tm_mark(p);
  p->at++;
  tm_finish(p, TM_OTHER, mark);
  for (bool is_first = true;; is_first = false) {
    TmMark arm = tm_mark(p);
    if (!is_first && tm_at(p, TM_SYMBOL_ELIF)) {
      tm_descend(p, parse_directive);
      tm_finish(p, TM_BLOCK, arm)->flags = TM_PREPROCESSOR;
      break;
    }
    if (!is_first && !tm_accept(p, TM_SYMBOL_ELSE)) break;
    while (!tm_at_end(p) && !at_later_arm(p)) tm_descend(p, tm_cpp_statement);
    tm_finish(p, TM_BLOCK, arm)->flags = TM_PREPROCESSOR;
    if (!is_first) break;
  }
  if (mark.token->symbol == TM_SYMBOL_IF) tm_accept(p, TM_SYMBOL_ENDIF);
  tm_finish(p, TM_IF, mark)->flags = TM_PREPROCESSOR;
}

static void parse_clause(TmParser *p, const char *sequels) {
  TmMark mark = tm_mark(p);
  if (tm_cpp_declaration(p, sequels)) {
    tm_accept(p, ';');
    tm_finish(p, TM_STATEMENT, mark);
  } else if (!tm_accept(p, ';')) {
    tm_cpp_expression(p);
    tm_accept(p, ';');
  }
}

static void parse_condition(TmParser *p) {
  TmMark mark = tm_mark(p);
  if (!tm_at(p, '(')) {
    // A macro may stand for the parentheses, as in `if LIKELY(x)`.
    tm_cpp_assignment(p);
    return;
  }
  const TmToken *outer_end = tm_enter(p);
  parse_clause(p, "={");
  if (p->at[-1].symbol == ';' && !tm_at_end(p)) parse_clause(p, "={");
  tm_leave(p, outer_end, tm_cpp_assignment);
  tm_finish_parentheses(p, mark);
}

static void parse_if(TmParser *p, TmMark mark) {
  p->at +=
      tm_at_kind(p, TM_TOKEN_WORD) && tm_str_hints(tm_token_text(p->source, p->at), "constexpr");
  parse_condition(p);
  parse_body(p);
  if (tm_accept_word(p, "else")) parse_body(p);
  tm_finish(p, TM_IF, mark);
}

static const TmToken *range_colon(const TmParser *p) {
  for (const TmToken *token = p->at; token < p->end && !tm_token_among(token, ";?");
       token = tm_token_skip(token))
    if (token->symbol == ':') return token;
  return NULL;
}

static void parse_for_header(TmParser *p) {
  const TmToken *outer_end = tm_enter(p);
  for (int clause = 0; clause < 3 && !tm_at_end(p); clause++) {
    TmMark mark = tm_mark(p);
    if (range_colon(p) && tm_cpp_declaration(p, ":") && tm_accept(p, ':') &&
        arrlenu(p->nodes) > mark.node) {
      tm_cpp_expression(p);
      tm_finish(p, TM_ASSIGN, mark)->name = tm_str("in");
      break;
    }
    parse_clause(p, clause ? "=" : "=;,({");
  }
  tm_leave(p, outer_end, tm_cpp_assignment);
}

static void parse_loop(TmParser *p, TmMark mark, TmParseFunction *parse_header) {
  parse_header(p);
  tm_finish(p, TM_BLOCK, mark);
  parse_body(p);
  tm_finish(p, TM_LOOP, mark);
}

// `do { ... } while (0)` is a block that a macro uses as one statement.
static void parse_do(TmParser *p, TmMark mark) {
  parse_body(p);
  if (!tm_accept_word(p, "while")) tm_syntax_error(p);
  size_t body_end = arrlenu(p->nodes);
  parse_condition(p);
  tm_accept(p, ';');
  if (arrlast(p->nodes).kind == TM_LITERAL && tm_str_in(arrlast(p->nodes).name, "0 false")) {
    arrsetlen(p->nodes, body_end);
    return;
  }
  tm_finish(p, TM_BLOCK, mark);
  size_t header = arrlenu(p->nodes);
  tm_finish(p, TM_BLOCK, (TmMark){mark.token, header});
  tm_swap_nodes(p, mark.node, header);
  tm_finish(p, TM_LOOP, mark);
}

static bool at_label(const TmParser *p) {
  return !tm_at_end(p) && tm_token_in(p->source, p->at, "case default");
}

static void parse_switch(TmParser *p, TmMark mark) {
  parse_condition(p);
  bool is_braced = tm_at(p, '{');
  const TmToken *outer_end = is_braced ? tm_enter(p) : p->end;
  while (is_braced && !tm_at_end(p)) {
    TmMark arm = tm_mark(p);
    do tm_descend(p, tm_cpp_statement);
    while (!tm_at_end(p) && !at_label(p));
    tm_finish(p, TM_BLOCK, arm);
  }
  if (is_braced) tm_leave(p, outer_end, tm_cpp_statement);
  tm_finish(p, TM_BRANCHES, mark);
}

static void parse_try(TmParser *p, TmMark mark) {
  parse_body(p);
  for (TmMark handler = tm_mark(p); tm_accept_word(p, "catch"); handler = tm_mark(p)) {
    if (tm_at(p, '(')) tm_cpp_parameters(p);
    parse_body(p);
    tm_finish(p, TM_BLOCK, handler);
  }
  tm_finish(p, TM_BRANCHES, mark)->flags = TM_TRY;
}

// The last statement of a macro, or of its argument, needs no semicolon.
static void end_statement(TmParser *p) {
  if (tm_accept(p, ';') || (tm_at_end(p) && p->end->symbol != '}')) return;
  const TmToken *outer_end = p->end, *semicolon = p->at;
  while (semicolon < outer_end && !tm_token_among(semicolon, ";{") &&
         semicolon->kind != TM_TOKEN_DIRECTIVE)
    semicolon = tm_token_skip(semicolon);
  tm_syntax_error(p);
  p->end = semicolon < outer_end ? semicolon : outer_end;
  tm_recover(p, tm_cpp_assignment);
  p->end = outer_end;
  tm_accept(p, ';');
}

static void skip_statement(TmParser *p) {
  while (!tm_at_end(p) && !tm_accept(p, ';')) p->at = tm_token_skip(p->at);
  if (p->at > p->end) p->at = p->end;
}

// The operands of inline assembly are kept, since they can be addresses.
static void parse_assembly(TmParser *p) {
  const TmToken *start = p->at;
  skip_statement(p);
  for (const TmToken *end = p->at; start < end; start++) {
    if (start->kind != TM_TOKEN_STRING || start[1].symbol != '(') continue;
    p->at = start + 1;
    tm_cpp_arguments(p);
    start = p->at - 1;
    p->at = end;
  }
}

static void parse_keyword_statement(TmParser *p, TmMark mark) {
  TmStr word = tm_token_text(p->source, p->at++);
  if (tm_str_is(word, "if")) {
    parse_if(p, mark);
  } else if (tm_str_in(word, "return co_return")) {
    if (!tm_at_end(p) && !tm_at(p, ';')) tm_cpp_expression(p);
    end_statement(p);
    tm_finish(p, TM_RETURN, mark);
  } else if (tm_str_in(word, "for while")) {
    parse_loop(p, mark, *word.at == 'f' && tm_at(p, '(') ? parse_for_header : parse_condition);
  } else if (tm_str_in(word, "break continue goto")) {
    p->at += *word.at == 'g' && tm_at_kind(p, TM_TOKEN_WORD);
    end_statement(p);
    tm_finish(p, TM_JUMP, mark)->name = word;
  } else if (tm_str_in(word, "case default")) {
    if (*word.at == 'c') tm_cpp_assignment(p);
    tm_expect(p, ':');
  } else if (tm_str_is(word, "do")) {
    parse_do(p, mark);
  } else if (tm_str_is(word, "switch")) {
    parse_switch(p, mark);
  } else if (tm_str_is(word, "try")) {
    parse_try(p, mark);
  } else if (tm_str_in(word, "else catch")) {
    // The `if` lies in a macro.
    if (*word.at == 'c' && tm_at(p, '(')) tm_cpp_arguments(p);
    parse_body(p);
    tm_finish(p, TM_BRANCHES, mark);
  } else if (tm_str_is(word, "template")) {
    const TmToken *close = tm_at(p, '<') ? tm_closing_angle(p->at) : NULL;
    if (close && close < p->end) p->at = close + 1;
  } else {
    (tm_str_has(word, "asm") ? parse_assembly : skip_statement)(p);
    tm_finish(p, TM_OTHER, mark);
  }
}

// The opening brace of a local class or enumeration, or NULL.
static const TmToken *class_body(const TmParser *p) {
  const TmToken *token = p->at + tm_token_in(p->source, p->at, "static const");
  if (!tm_token_in(p->source, token, "struct class union enum")) return NULL;
  while (token < p->end && !tm_token_among(token, "{;=*&(")) token++;
  return tm_at_end(p) || token->symbol != '{' ? NULL : token;
}

// A local class keeps the bodies of its methods, as nested functions.
static void parse_class(TmParser *p, TmMark mark, const TmToken *body) {
  p->at = body;
  const TmToken *outer_end = tm_enter(p);
  for (const TmToken *token = p->at, *parameters = NULL; token < p->end;
       token = tm_token_skip(token)) {
    if (token->symbol == '(' && (!parameters || token == tm_token_skip(parameters)))
      parameters = token;
    if (token->symbol == '{' && parameters) {
      p->at = parameters;
      TmMark method = tm_mark(p);
      tm_cpp_parameters(p);
      p->at = token;
      tm_cpp_block(p);
      tm_finish(p, TM_FUNCTION, method);
    }
    if (tm_token_among(token, "{;")) parameters = NULL;
  }
  p->at = p->end;
  tm_leave(p, outer_end, tm_cpp_statement);
  skip_statement(p);
  tm_finish(p, TM_OTHER, mark);
}

// The token after `NAME(...)` or a bare `NAME` that has no semicolon, or NULL.
static const TmToken *macro_end(const TmParser *p) {
  const TmToken *token = p->at;
  bool is_called = token[1].symbol == '(' && token[1].partner;
  const TmToken *next = is_called ? tm_token_skip(token + 1) : token + 1;
  if (next > p->end || (next->kind != TM_TOKEN_WORD && !tm_token_among(next, "{}") &&
                        next->kind != TM_TOKEN_DIRECTIVE))
    return NULL;
  if (is_called && next->symbol == '{') return next;
  TmStr name = tm_token_text(p->source, token);
  bool is_repeated = is_called && (tm_str_equal(name, tm_token_text(p->source, next)) ||
                                   (token[-1].symbol == ')' && next->symbol != '}'));
  if (!tm_str_is_capitals(name) && !is_repeated && !tm_str_is(name, "_Pragma") &&
      !tm_str_starts(name, "Py_"))
    return NULL;
  bool is_alone = next->symbol == '}' || tm_cpp_word(p, next) == TM_WORD_STATEMENT ||
                  memchr(name.at, '\n', next->span.start - token->span.start);
  return is_called || (is_alone && next->symbol != '{') ? next : NULL;
}

static void parse_macro(TmParser *p, TmMark mark, const TmToken *end) {
  const TmToken *outer_end = p->end;
  p->end = end;
  tm_cpp_assignment(p);
  tm_recover(p, tm_cpp_assignment);
  p->end = outer_end;
  if (!tm_at(p, '{')) {
    tm_finish(p, TM_STATEMENT, mark);
    return;
  }
  tm_finish(p, TM_BLOCK, mark);
  parse_body(p);
  tm_finish(p, TM_LOOP, mark);
}

void tm_cpp_statement(TmParser *p) {
  // Objective-C's `@autoreleasepool { ... }`.
  if (tm_at(p, '@') && p->at[1].kind == TM_TOKEN_WORD && p->at + 2 < p->end) p->at += 2;
  TmMark mark = tm_mark(p);
  TmWordKind word = tm_cpp_word(p, p->at);
  const TmToken *end;
  if (tm_at(p, '{')) {
    tm_cpp_block(p);
  } else if (tm_at(p, TM_SYMBOL_IF)) {
    parse_directive(p);
  } else if (at_later_arm(p) || tm_at(p, ';')) {
    p->at++;
  } else if (word == TM_WORD_STATEMENT && tm_at_kind(p, TM_TOKEN_WORD)) {
    parse_keyword_statement(p, mark);
  } else if (word == TM_WORD_NAME && p->at[1].symbol == ':' && p->at + 1 < p->end) {
    p->at += 2;
    tm_name_node(p, tm_finish(p, TM_OTHER, mark), mark.token, mark.token + 1);
  } else if (word == TM_WORD_NAME && (end = macro_end(p))) {
    parse_macro(p, mark, end);
  } else if (word == TM_WORD_SPECIFIER && (end = class_body(p))) {
    parse_class(p, mark, end);
  } else if (tm_at(p, '[') && p->at[1].symbol == '[' && tm_token_skip(p->at) <= p->end) {
    p->at = tm_token_skip(p->at);
  } else {
    if (!tm_cpp_declaration(p, "=;,({[")) tm_cpp_expression(p);
    bool throws = arrlenu(p->nodes) > mark.node && arrlast(p->nodes).kind == TM_THROW;
    end_statement(p);
    p->at += p->at == mark.token;
    if (throws && arrlast(p->nodes).kind == TM_THROW)
      arrlast(p->nodes).span.end = p->at[-1].span.end;
    else
      tm_finish(p, TM_STATEMENT, mark);
  }
}

static void parse_macro_parameters(TmParser *p) {
  for (const TmToken *close = p->at + p->at->partner; ++p->at < close;) {
    bool is_named = p->at->kind == TM_TOKEN_WORD;
    if (!is_named && (p->at->symbol != '.' || !tm_token_among(p->at - 1, "(,"))) continue;
    TmNode *parameter = tm_leaf(p, TM_PARAMETER, 1);
    parameter->flags = p->at->symbol == '.' ? TM_VARIADIC : 0;
    if (!is_named) parameter->name = tm_str("__VA_ARGS__");
    p->at--;
  }
}

void tm_parse_cpp_unit(TmParser *p) {
  const TmUnit *unit = p->unit;
  TmMark mark = tm_mark(p);
  if (unit->parameters) {
    p->at = unit->parameters;
    (unit->kind == TM_UNIT_MACRO ? parse_macro_parameters : tm_cpp_parameters)(p);
  }
  p->at = unit->initializers ? unit->initializers + 1 : unit->body;
  TmMark body = tm_mark(p);
  if (unit->initializers) {
    p->end = unit->body;
    tm_cpp_expression(p);
    tm_finish(p, TM_STATEMENT, body);
    p->at = unit->body;
    p->end = unit->end;
  }
  parse_statements(p);
  tm_finish(p, TM_BLOCK, body);
  tm_finish(p, TM_FUNCTION, mark);
}
